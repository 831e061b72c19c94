/* A RESP load generator, cheap enough that one core of it saturates a server. */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/number.h"
#include "tests/bench/load.h"

static const char usage[] =
    "usage: respload [-p port] [-c connections] [-P pipeline] [-t milliseconds | -n requests]\n"
    "                [-s seed] [-S subscribers] WORD...\n"
    "Sends the command WORD... to 127.0.0.1 over and over, and prints one line of JSON, in which\n"
    "the times are those of whole batches. Commands with the word ';' between them count as\n"
    "one request. Within a word:\n"
    "  {N}      a random number below N\n"
    "  {seq:N}  a counter modulo N\n"
    "  {x:N}    N random letters\n"
    "The word {file:PATH} stands for the bytes of that file.\n"
    "-S is for PUBLISH to one channel. It adds subscribers, and counts the messages that they "
    "get.\n";

struct options {
    struct load_plan plan;
    int64_t seed;
};

static _Noreturn void exit_with_usage(void)
{
    fputs(usage, stderr);
    exit(2);
}

static int64_t option_value(int letter, int64_t most)
{
    int64_t value;

    if (!kevy_parse_integer(kevy_bytes_of(optarg), &value) || value < 1 || value > most)
        errx(2, "-%c takes a number from 1 to %" PRId64 ", not '%s'", letter, most, optarg);
    return value;
}

static void apply_option(struct options *options, int letter)
{
    switch (letter) {
    case 'p':
        options->plan.port = option_value(letter, UINT16_MAX);
        break;
    case 'c':
        options->plan.connections = option_value(letter, UINT16_MAX);
        break;
    case 'P':
        options->plan.pipeline = option_value(letter, UINT16_MAX);
        break;
    case 't':
        options->plan.duration_ms = option_value(letter, INT64_MAX);
        break;
    case 'n':
        options->plan.requests = option_value(letter, INT64_MAX);
        options->plan.duration_ms = INT64_MAX;
        break;
    case 's':
        options->seed = option_value(letter, INT64_MAX);
        break;
    case 'S':
        options->plan.subscribers = option_value(letter, UINT16_MAX);
        break;
    default:
        exit_with_usage();
    }
}

static int ascending(const void *left, const void *right)
{
    int64_t first = *(const int64_t *)left;
    int64_t second = *(const int64_t *)right;

    return (first > second) - (first < second);
}

static void print_result(struct load_result *result, const struct pattern *pattern)
{
    const struct tally *tally = &result->tally;
    uint64_t requests = tally->replies / pattern->command_count;
    int64_t *times_us = KEVY_ITEMS(&result->batch_times_us, int64_t);
    size_t count = KEVY_ITEM_COUNT(&result->batch_times_us, int64_t);
    double seconds = (double)result->elapsed_us / 1e6;

    if (result->batch_times_us.failed)
        errx(EXIT_FAILURE, "out of memory");
    qsort(times_us, count, sizeof *times_us, ascending);
    printf("{\"ops\": %" PRIu64 ", \"errors\": %" PRIu64 ", \"nulls\": %" PRIu64, requests,
           tally->errors, tally->nulls);
    printf(", \"seconds\": %.4f, \"ops_per_s\": %.0f", seconds, (double)requests / seconds);
    printf(", \"deliveries\": %" PRIu64, result->deliveries);
    printf(", \"p50_us\": %" PRId64, times_us[count / 2]);
    printf(", \"p95_us\": %" PRId64, times_us[count * 95 / 100]);
    printf(", \"p99_us\": %" PRId64, times_us[count * 99 / 100]);
    printf(", \"p999_us\": %" PRId64, times_us[count * 999 / 1000]);
    printf(", \"max_us\": %" PRId64 "}\n", times_us[count - 1]);
}

int main(int argc, char **argv)
{
    struct options options = {
        .plan.port = 6004,
        .plan.connections = 50,
        .plan.pipeline = 1,
        .plan.requests = INT64_MAX,
        .plan.duration_ms = 2000,
    };
    struct pattern pattern;

    for (int letter; (letter = getopt(argc, argv, "+p:c:P:t:n:s:S:")) != -1;)
        apply_option(&options, letter);
    if (optind == argc || (options.plan.subscribers > 0 &&
                           (argc - optind != 3 || strcasecmp(argv[optind], "PUBLISH") != 0)))
        exit_with_usage();
    options.plan.channel = argv[optind + 1];
    pattern_init(&pattern, argv + optind, argc - optind, (uint64_t)options.seed);

    struct load_result result = load_run(&options.plan, &pattern);

    print_result(&result, &pattern);
    kevy_buffer_free(&result.batch_times_us);
    pattern_free(&pattern);
    return EXIT_SUCCESS;
}
