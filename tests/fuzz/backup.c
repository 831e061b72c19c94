/* Backups, and within them log frames, segments and pieces. Each target seals its input as a tape,
 * has that restored, and starts engines on the result. */
#include <stdlib.h>
#include <unistd.h>

#include "backup/archive.h"
#include "backup/restore.h"
#include "backup/tape.h"
#include "storage/store.h"
#include "tests/fuzz/lines.h"
#include "tests/fuzz/probe.h"

#define SCRATCH_FOLDER "/dev/shm" /* where syncs cost nothing */

struct sealer {
    struct kevy_tape tape;
    struct kevy_directory directory; /* only for its seed */
    unsigned shard_count;
    uint64_t offset;
};

static void seal_frame(struct sealer *sealer, char *frame, size_t len)
{
    struct kevy_frame_header header;

    memcpy(&header, frame, sizeof header);
    header.payload_bytes = len - sizeof header;
    kevy_frame_seal(frame, header, sealer->offset,
                    kevy_directory_home(&sealer->directory, sealer->shard_count - 1).seed);
}

/* A frame with an id stays as it is, like a torn one. A manifest may lack the zeros at its end. */
static void write_clip(struct sealer *sealer, struct kevy_clip clip)
{
    struct kevy_buffer content = { 0 };
    struct kevy_error error;

    kevy_buffer_append(&content, clip.content);
    if (clip.kind == KEVY_PART_SHARD) {
        sealer->shard_count++;
        sealer->offset = clip.id;
    } else if (clip.kind == KEVY_PART_FRAME) {
        if (clip.id == 0 && content.len >= sizeof(struct kevy_frame_header))
            seal_frame(sealer, content.data, content.len);
        sealer->offset += content.len;
    } else if (clip.kind == KEVY_PART_RECORD && content.len < sizeof(struct kevy_manifest)) {
        size_t lacking = sizeof(struct kevy_manifest) - content.len;

        memset(kevy_buffer_extend(&content, lacking), 0, lacking);
    }
    clip.content = kevy_buffer_bytes(&content);
    EXPECT(kevy_tape_write(&sealer->tape, clip, &error) == KEVY_OK);
    kevy_buffer_free(&content);
}

static void write_tape(FILE *file, struct kevy_reader clips)
{
    struct kevy_archive_header header = { KEVY_ARCHIVE_MAGIC, KEVY_FORMAT_VERSION };
    struct sealer sealer = { { file, .name = "tape" }, .directory.seed = RIG_SEED };
    struct kevy_error error;

    EXPECT(fwrite(&header, sizeof header, 1, file) == 1);
    while (kevy_reader_has_more(&clips)) {
        struct kevy_clip clip = { .kind = (unsigned)kevy_read_varint(&clips) };

        clip.id = kevy_read_varint(&clips);
        clip.hash = kevy_read_varint(&clips);
        clip.content = kevy_read_blob(&clips);
        write_clip(&sealer, clip);
    }
    EXPECT(kevy_tape_finish(&sealer.tape, &error) == KEVY_OK);
}

static void serve(const char *path)
{
    struct kevy_directory directory;
    struct rig rig = { .directory = &directory };
    struct kevy_error error;

    EXPECT(kevy_directory_inspect(path, &directory, &error) == KEVY_OK);
    if (directory.shard_count > RIG_MOST_SHARDS)
        return;
    rig_open(&rig, directory.shard_count);
    rig_settle(&rig);
    probe_keys(&rig);
    rig_close(&rig);
}

/* An input that starts as a backup does is taken as one, and any other as its clips. */
static void run_backup(struct kevy_bytes input)
{
    struct kevy_path path = kevy_path_format(SCRATCH_FOLDER "/kevy-fuzz-%d", (int)getpid());
    struct kevy_restore restore = { .name = "backup", .to = path.text };
    struct kevy_archive_facts facts;
    struct kevy_error error;

    EXPECT(kevy_file_open_scratch(SCRATCH_FOLDER, &restore.file, &error) == KEVY_OK);
    if (kevy_bytes_start_with(input, KEVY_BYTES(KEVY_ARCHIVE_MAGIC)))
        EXPECT(fwrite(input.data, input.len, 1, restore.file) == 1);
    else
        write_tape(restore.file, kevy_reader_of(input));
    rewind(restore.file);
    if (kevy_restore(&restore, &facts, &error) == KEVY_OK)
        serve(path.text);
    fclose(restore.file);
    EXPECT(kevy_file_remove_tree(path.text, &error) == KEVY_OK);
}

static void put_clip(struct kevy_buffer *clips, struct kevy_clip clip)
{
    kevy_put_varint(clips, clip.kind);
    kevy_put_varint(clips, clip.id);
    kevy_put_varint(clips, clip.hash);
    kevy_put_blob(clips, clip.content);
}

static void put_start(struct kevy_buffer *clips, unsigned shard_count)
{
    struct kevy_archive_facts facts = { shard_count, .seed = RIG_SEED };

    put_clip(clips,
             (struct kevy_clip){ KEVY_PART_FACTS, .content = { (char *)&facts, sizeof facts } });
    put_clip(clips, (struct kevy_clip){ .kind = KEVY_PART_SHARD });
}

/* A blob for each frame. An empty one starts the second shard's. */
static void put_log_clips(struct kevy_bytes input, struct kevy_buffer *clips)
{
    put_start(clips, 2);
    for (struct kevy_reader frames = kevy_reader_of(input); kevy_reader_has_more(&frames);) {
        struct kevy_bytes frame = kevy_read_blob(&frames);

        put_clip(clips,
                 (struct kevy_clip){ frame.len > 0 ? KEVY_PART_FRAME : KEVY_PART_SHARD,
                                     .id = frame.len > 0 && frame.data[0] == 1, .content = frame });
    }
}

/* A blob for the one segment, and then one for each piece. */
static void put_segment_clips(struct kevy_bytes input, struct kevy_buffer *clips)
{
    struct kevy_reader rest = kevy_reader_of(input);
    struct kevy_bytes segment = kevy_read_blob(&rest);
    struct kevy_manifest manifest = { KEVY_FORMAT_VERSION,
                                      .spaces[0] = { .id = 1, .run_count = 1 } };
    struct kevy_sorted_item sorted;

    for (struct kevy_reader items = kevy_reader_of(segment); kevy_item_read(&items, &sorted);)
        manifest.spaces[0].key_count += sorted.item.encoding != KEVY_ITEM_DELETED;
    manifest.spaces[0].runs[0] = (struct kevy_run){ 1, segment.len, segment.len };
    put_start(clips, 1);
    put_clip(clips,
             (struct kevy_clip){ KEVY_PART_RECORD,
                                 .content = { (char *)&manifest, offsetof(struct kevy_manifest,
                                                                          spaces[0].runs[1]) } });
    put_clip(clips,
             (struct kevy_clip){ KEVY_PART_RECORD + KEVY_SHELF_SEGMENTS, 1, UINT64_MAX, segment });
    for (uint64_t id = 1; kevy_reader_has_more(&rest); id++)
        put_clip(clips, (struct kevy_clip){ KEVY_PART_RECORD + KEVY_SHELF_PIECES, id, 0,
                                            kevy_read_blob(&rest) });
}

typedef void clip_maker(struct kevy_bytes input, struct kevy_buffer *clips);

static void run_as(clip_maker *put_clips, struct kevy_bytes input)
{
    struct kevy_buffer clips = { 0 };

    put_clips(input, &clips);
    run_backup(kevy_buffer_bytes(&clips));
    kevy_buffer_free(&clips);
}

static void run_log(struct kevy_bytes input)
{
    run_as(put_log_clips, input);
}

static void run_segment(struct kevy_bytes input)
{
    run_as(put_segment_clips, input);
}

/* Both shards start with a frame of one write to them both. */
static void derive_log(struct kevy_bytes script, struct sink *sink)
{
    struct kevy_frame_header header = { .position = 1, .shards = 3 };
    struct kevy_buffer frame = { 0 };
    struct kevy_buffer input = { 0 };
    struct rig rig = { 0 };

    lines_run_alone(&rig, script);
    kevy_buffer_put(&frame, &header, sizeof header);
    kevy_put_blob(&input, kevy_buffer_bytes(&frame));
    kevy_put_blob(&input, KEVY_BYTES(""));
    rig_put_effects(&rig, &frame);
    kevy_put_blob(&input, kevy_buffer_bytes(&frame));
    sink_take_buffer(sink, &input);
    kevy_buffer_free(&frame);
    rig_close(&rig);
}

static enum kevy_status put_item(void *segment, uint64_t place, struct kevy_key *key)
{
    struct kevy_buffer saved = { 0 };
    enum kevy_status status = kevy_value_save(&key->db->keyspace->values, kevy_value_of(key->entry),
                                              KEVY_FOR_CHECKPOINT, &saved);

    (void)place;
    kevy_item_put(segment, &(struct kevy_item){ key->entry->encoding, kevy_key_deadline_ms(key),
                                                key->name, kevy_buffer_bytes(&saved) });
    kevy_buffer_free(&saved);
    return status;
}

static void derive_segment(struct kevy_bytes script, struct sink *sink)
{
    struct kevy_buffer segment = { 0 };
    struct kevy_buffer input = { 0 };
    struct rig rig = { 0 };

    lines_run_alone(&rig, script);
    struct kevy_piece_pool *pool = &rig.engines[0]->keyspace.values.pool;

    pool->next_id = 1;
    rig_each_key(&rig, put_item, &segment);
    kevy_put_blob(&input, kevy_buffer_bytes(&segment));
    for (size_t i = 0; i < KEVY_ITEM_COUNT(&pool->lent, struct kevy_lent_piece); i++)
        kevy_put_blob(&input, KEVY_ITEMS(&pool->lent, struct kevy_lent_piece)[i].bytes);
    sink_take_buffer(sink, &input);
    kevy_buffer_free(&segment);
    rig_close(&rig);
}

struct clipper {
    struct sink sink;
    clip_maker *put_clips;
    struct sink *outer;
};

static void take_as_clips(struct sink *sink, struct kevy_bytes input)
{
    struct clipper *clipper = (struct clipper *)sink;
    struct kevy_buffer clips = { 0 };

    clipper->put_clips(input, &clips);
    sink_take_buffer(clipper->outer, &clips);
}

/* The other two targets go into the values, so a short script is enough for this one. */
static void derive_backup(struct kevy_bytes script, struct sink *sink)
{
    script.len = kevy_min(script.len, 60);
    derive_log(script, &(struct clipper){ { take_as_clips }, put_log_clips, sink }.sink);
    derive_segment(script, &(struct clipper){ { take_as_clips }, put_segment_clips, sink }.sink);
}

const struct target log_target = { "log", run_log, .derive = derive_log };
const struct target segments_target = { "segments", run_segment, .derive = derive_segment };
const struct target backup_target = { "backup", run_backup, .derive = derive_backup };
