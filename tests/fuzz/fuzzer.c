/* One libFuzzer program for all targets. Beside libFuzzer's own flags it takes
 *
 *   --list
 *   --target=NAME [--inputs=FOLDER --sow=CORPUS]   which first puts the seeds in the corpus */
#include <inttypes.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/hash.h"
#include "tests/fuzz/mutator.h"
#include "tests/fuzz/target.h"

int LLVMFuzzerInitialize(const int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);
const char *__asan_default_options(void); /* NOLINT(bugprone-reserved-identifier) */

static const struct target *chosen;

/* A cap on memory: an input that asks for more must be refused, and not crash. */
__attribute__((visibility("default"))) const char *__asan_default_options(void)
{
    return "allocator_may_return_null=1:max_allocation_size_mb=32:quarantine_size_mb=16:"
           "malloc_context_size=2";
}

struct sower {
    struct sink sink;
    const char *corpus;
};

static void sow(struct sink *sink, struct kevy_bytes input)
{
    const char *corpus = ((struct sower *)sink)->corpus;
    FILE *file = fopen(kevy_path_format("%s/seed-%" PRIx64, corpus, kevy_xxh3(input, 0)).text, "w");

    EXPECT(file != NULL && fwrite(input.data, 1, input.len, file) == input.len);
    EXPECT(fclose(file) == 0);
    if (chosen->form != OF_BYTES)
        mutator_learn(input);
}

/* What follows the flag, or NULL. */
static const char *value_of(char **argv, const char *flag)
{
    for (; *argv != NULL; argv++) {
        if (strncmp(*argv, flag, strlen(flag)) == 0)
            return *argv + strlen(flag);
    }
    return NULL;
}

int LLVMFuzzerInitialize(const int *argc, char ***argv)
{
    const char *name = value_of(*argv, "--target=");
    struct sower sower = { { sow }, value_of(*argv, "--sow=") };

    (void)argc;
    for (size_t i = 0; i < target_count; i++) {
        if (value_of(*argv, "--list") != NULL)
            puts(targets[i]->name);
        else if (name != NULL && strcmp(name, targets[i]->name) == 0)
            chosen = targets[i];
    }
    if (value_of(*argv, "--list") != NULL)
        exit(EXIT_SUCCESS);
    EXPECT(chosen != NULL);
    if (sower.corpus != NULL)
        target_each_input(chosen, value_of(*argv, "--inputs="), &sower.sink);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    chosen->run((struct kevy_bytes){ (const char *)data, size });
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)
{
    if (chosen->form == OF_BYTES || seed % 4 == 0)
        return LLVMFuzzerMutate(data, size, most);
    struct kevy_buffer out = { 0 };

    mutator_change((struct kevy_bytes){ (char *)data, size }, chosen->form == OF_COMMANDS, seed,
                   &out);
    size = kevy_min(out.len, most);
    memcpy(data, kevy_buffer_bytes(&out).data, size);
    kevy_buffer_free(&out);
    return size;
}
