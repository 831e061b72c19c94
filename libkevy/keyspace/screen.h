/* Screens what comes from a primary or a backup, before anything else reads it: see
 * values/screen.h. KEVY_INVALID, without words, says that it is unsound. */
#ifndef KEVY_KEYSPACE_SCREEN_H
#define KEVY_KEYSPACE_SCREEN_H
#include "keyspace/series_effects.h"
#include "storage/item.h"
#include "values/screen.h"
#include "values/value.h"

struct kevy_keyspace;

/* `values` must hold nothing else. Its store has the item's pieces; without one, the item must. */
enum kevy_status kevy_item_screen(struct kevy_values *values, unsigned db,
                                  const struct kevy_item *item);

/* As far as that can be done without the key. See workbench.h. */
enum kevy_status kevy_effect_screen(struct kevy_keyspace **workbench, uint64_t seed,
                                    const struct kevy_effect *effect);

/* These two pass only what TS.CREATE would, since that is how the feed shows a series. */
bool kevy_series_settings_are_sound(const struct kevy_series_settings *settings);
bool kevy_labels_are_sound(struct kevy_bytes labels);

/* The rest is for screen.c. */
enum kevy_status kevy_stream_screen(struct kevy_piece_pool *pool, struct kevy_large_stream *stream);
enum kevy_status kevy_series_screen(struct kevy_piece_pool *pool, struct kevy_large_series *series);
bool kevy_series_effect_is_sound(const struct kevy_effect *effect);
#endif
