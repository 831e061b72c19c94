#include "json/screen.h"

#include "json/parse.h"
#include "json/render.h"

enum { USUAL_BYTES = 1024 };

/* Rendering takes any bytes, so the way there and back needs no second statement of the rules. */
enum kevy_status kevy_json_screen(struct kevy_bytes packed, size_t outer_depth, uint64_t seed)
{
    char memory[2][USUAL_BYTES];
    struct kevy_buffer text = kevy_buffer_over(memory[0], USUAL_BYTES);
    struct kevy_buffer again = kevy_buffer_over(memory[1], USUAL_BYTES);
    struct kevy_error unheard;

    kevy_json_render(packed, &text);
    bool is_sound =
        kevy_json_parse(kevy_buffer_bytes(&text), outer_depth, seed, &again, &unheard) == KEVY_OK &&
        kevy_bytes_equal(kevy_buffer_bytes(&again), packed);
    enum kevy_status refusal = text.failed || again.failed ? KEVY_NO_MEMORY : KEVY_INVALID;

    kevy_buffer_free(&text);
    kevy_buffer_free(&again);
    return is_sound ? KEVY_OK : refusal;
}
