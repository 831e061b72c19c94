#include "indexes/vectors/space.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "base/hash.h"

/* So few floats fit a cache line, and so few codes cannot tell many vectors apart. */
enum { MOST_UNCODED_DIMENSIONS = 16, DECODED_AT_ONCE = 256 };

/* Well above what rounding to a float can add to a length of one. */
#define SLACK 1e-6

struct kevy_vector_space kevy_vector_space_of(const struct kevy_index_spec *spec)
{
    size_t dimensions = (size_t)spec->dimensions;

    return (struct kevy_vector_space){ kevy_kernels_fastest(), spec->distance, dimensions,
                                       .len = (dimensions + KEVY_LANES - 1) / KEVY_LANES *
                                              KEVY_LANES };
}

static int8_t *codes_of(const struct kevy_vector_point *point)
{
    return (int8_t *)(point + 1);
}

static double coded_length(const struct kevy_vector_point *point)
{
    return point->scale * sqrt(point->code_squares);
}

static double coded_product(const struct kevy_vector_space *space,
                            const struct kevy_vector_point *one,
                            const struct kevy_vector_point *other)
{
    return (double)one->scale * other->scale *
           space->kernels->code_product(codes_of(one), codes_of(other), space->len);
}

/* Rounding the decoded parts to floats can double the point's error. */
KEVY_RARE static double compare_decoded(const struct kevy_vector_space *space,
                                        double (*kernel)(const float *, const float *, size_t),
                                        const struct kevy_vector_point *fine,
                                        const struct kevy_vector_point *coarse)
{
    float decoded[DECODED_AT_ONCE];
    double sum = 0;

    for (size_t start = 0; start < space->len; start += DECODED_AT_ONCE) {
        size_t len = kevy_min(space->len - start, DECODED_AT_ONCE);
        const int8_t *codes = codes_of(coarse) + start;

        for (size_t i = 0; i < len; i++)
            decoded[i] = space->centre[start + i] + coarse->scale * codes[i];
        sum += kernel(kevy_point_floats(fine) + start, decoded, len);
    }
    return sum;
}

static double squared_distance(const struct kevy_vector_space *space,
                               const struct kevy_vector_point *one,
                               const struct kevy_vector_point *other)
{
    if (!one->is_fine && !other->is_fine)
        return (double)one->scale * one->scale * one->code_squares +
               (double)other->scale * other->scale * other->code_squares -
               2 * coded_product(space, one, other);
    if (one->is_fine && other->is_fine)
        return space->kernels->squared_gap(kevy_point_floats(one), kevy_point_floats(other),
                                           space->len);
    return compare_decoded(space, space->kernels->squared_gap, one->is_fine ? one : other,
                           one->is_fine ? other : one);
}

double kevy_gap(const struct kevy_vector_space *space, const struct kevy_vector_point *one,
                const struct kevy_vector_point *other)
{
    double factor = (double)one->shortness * other->shortness;

    return factor * factor * squared_distance(space, one, other);
}

enum kevy_status kevy_probe_open(struct kevy_probe *probe, const struct kevy_vector_space *space)
{
    float *memory = malloc(2 * space->len * sizeof(float) + kevy_point_bytes(space, true) +
                           kevy_point_bytes(space, false));

    *probe = (struct kevy_probe){ space, .given = memory };
    if (memory == NULL)
        return KEVY_NO_MEMORY;
    probe->other = memory + space->len;
    probe->fine = (struct kevy_vector_point *)(probe->other + space->len);
    probe->coarse = (struct kevy_vector_point *)(kevy_point_floats(probe->fine) + space->len);
    return KEVY_OK;
}

void kevy_probe_close(struct kevy_probe *probe)
{
    free(probe->given);
}

static bool parse_csv(struct kevy_bytes text, float *parts_out, size_t count)
{
    struct kevy_scalar scalar;
    struct kevy_bytes part;

    for (size_t i = 0; i < count; i++) {
        if (kevy_bytes_cut(&text, ',', &part) != (i + 1 < count) ||
            !kevy_scalar_parse(KEVY_F64, part, &scalar))
            return false;
        parts_out[i] = (float)kevy_scalar_float(scalar);
    }
    return true;
}

static bool is_printable(struct kevy_bytes text)
{
    for (size_t i = 0; i < text.len; i++) {
        if (text.data[i] < ' ' || text.data[i] > '~')
            return false;
    }
    return true;
}

/* Text can be as long as the binary form, and the first float can spell its mark. */
static bool parse(const struct kevy_vector_space *space, struct kevy_bytes text, float *parts_out)
{
    const struct kevy_bytes mark = KEVY_BYTES("csv:");
    bool has_mark = kevy_bytes_start_with(text, mark);
    bool is_array = text.len >= 2 && text.data[0] == '[' && text.data[text.len - 1] == ']';

    memset(parts_out + space->dimensions, 0, (space->len - space->dimensions) * sizeof(float));
    if (has_mark && parse_csv(kevy_bytes_after(text, mark.len), parts_out, space->dimensions))
        return true;
    if (is_array &&
        parse_csv((struct kevy_bytes){ text.data + 1, text.len - 2 }, parts_out, space->dimensions))
        return true;
    if (text.len != space->dimensions * sizeof(float) ||
        ((has_mark || is_array) && is_printable(text)))
        return false;
    memcpy(parts_out, text.data, text.len);
    return true;
}

static double length_of(const struct kevy_vector_space *space, const float *parts)
{
    return sqrt(space->kernels->product(parts, parts, space->len));
}

/* Zero has no direction. At the origin it would be the nearest neighbour of every vector, so it
 * borrows one, with an error that admits as much. */
static void stand_in_for_zero(const struct kevy_vector_space *space,
                              struct kevy_vector_point *point)
{
    uint64_t state = 0;

    for (size_t i = 0; i < space->dimensions; i++)
        kevy_point_floats(point)[i] = (float)(int64_t)kevy_random(&state);
    space->kernels->multiply(kevy_point_floats(point),
                             1 / length_of(space, kevy_point_floats(point)), space->len);
    point->error = 2;
}

bool kevy_probe_read(struct kevy_probe *probe, struct kevy_bytes text)
{
    const struct kevy_vector_space *space = probe->space;
    float *parts = kevy_point_floats(probe->fine);
    bool is_cosine = space->distance == KEVY_COSINE;

    if (!parse(space, text, probe->given))
        return false;
    probe->length = space->distance != KEVY_L2 ? length_of(space, probe->given) : 0;
    *probe->fine = (struct kevy_vector_point){ .error = is_cosine ? SLACK : 0,
                                               .shortness = 1,
                                               .is_fine = true };
    if (space->distance == KEVY_IP)
        probe->fine->shortness = (float)(1 / fmax(probe->length, FLT_MIN));
    memcpy(parts, probe->given, space->len * sizeof(float));
    if (!is_cosine || probe->length != 0)
        return space->kernels->multiply(parts, is_cosine ? 1 / probe->length : 1, space->len);
    stand_in_for_zero(space, probe->fine);
    return true;
}

uint64_t kevy_probe_fingerprint(const struct kevy_probe *probe, uint64_t seed)
{
    struct kevy_bytes parts = { (const char *)kevy_point_floats(probe->fine),
                                probe->space->dimensions * sizeof(float) };

    return kevy_xxh3(parts, seed + (probe->fine->error > 1));
}

/* False if the scale would be too near the ends of a float's range. */
static bool encode(const struct kevy_vector_space *space, const struct kevy_vector_point *fine,
                   const float *centre, struct kevy_vector_point *coarse_out)
{
    const struct kevy_kernels *kernels = space->kernels;
    float widest = kernels->widest_gap(kevy_point_floats(fine), centre, space->len);
    int8_t *codes = codes_of(coarse_out);

    if (widest < 1e-30F || widest > 1e30F)
        return false;
    float squared_error =
        kernels->encode(kevy_point_floats(fine), centre, KEVY_CODE_MAX / widest, codes, space->len);

    *coarse_out =
        (struct kevy_vector_point){ .scale = widest / KEVY_CODE_MAX, .shortness = fine->shortness };
    coarse_out->code_squares = kernels->code_product(codes, codes, space->len);
    coarse_out->error = (float)(fine->error + 1.001 * coarse_out->scale * sqrtf(squared_error) +
                                SLACK * coded_length(coarse_out));
    return true;
}

/* The centre adds the same to each product with a query, so there only the rows lose it. */
void kevy_probe_encode(struct kevy_probe *probe, bool is_query)
{
    const struct kevy_vector_space *space = probe->space;
    const float *centre = space->centre;

    probe->is_product = is_query && space->distance == KEVY_IP;
    probe->has_codes = false;
    if (centre == NULL || space->dimensions <= MOST_UNCODED_DIMENSIONS || probe->fine->error > 1)
        return;
    if (probe->is_product) {
        probe->centre_product = space->kernels->product(probe->given, centre, space->len);
        centre = memset(probe->other, 0, space->len * sizeof(float));
    }
    probe->has_codes = encode(space, probe->fine, centre, probe->coarse);
}

static const struct kevy_vector_point *form_for(const struct kevy_probe *probe,
                                                const struct kevy_vector_point *point)
{
    return point->is_fine ? probe->fine : kevy_probe_point(probe);
}

double kevy_probe_estimate(const struct kevy_probe *probe, const struct kevy_vector_point *point)
{
    const struct kevy_vector_space *space = probe->space;

    if (!probe->is_product)
        return kevy_gap(space, form_for(probe, point), point);
    if (point->is_fine)
        return -space->kernels->product(probe->given, kevy_point_floats(point), space->len);
    if (!probe->has_codes)
        return -compare_decoded(space, space->kernels->product, probe->fine, point);
    return -probe->centre_product - coded_product(space, probe->coarse, point);
}

struct kevy_bounds kevy_probe_bounds(const struct kevy_probe *probe,
                                     const struct kevy_vector_point *point, double estimate)
{
    const struct kevy_vector_point *own = form_for(probe, point);
    double error = own->is_fine == point->is_fine ? point->error : 2.0 * point->error;

    if (probe->is_product) {
        double margin = probe->length * error + own->error * coded_length(point);

        return (struct kevy_bounds){ estimate - margin, estimate + margin };
    }
    double distance = estimate > 0 ? sqrt(estimate) : 0;
    double margin = error + own->error + SLACK * distance;
    double least = distance > margin ? distance - margin : 0;
    double most = distance + margin;
    double share = probe->space->distance == KEVY_COSINE ? 0.5 : 1;

    return (struct kevy_bounds){ share * least * least, share * most * most };
}

/* The last bits are noise, which must not decide between vectors of one direction. */
static double cosine_distance(double product, double lengths)
{
    return lengths > 0 ? rint((1 - product / lengths) * 0x1p44) / 0x1p44 : 1;
}

bool kevy_probe_measure(struct kevy_probe *probe, struct kevy_bytes text, double *distance_out)
{
    const struct kevy_vector_space *space = probe->space;

    if (!parse(space, text, probe->other))
        return false;
    if (space->distance == KEVY_L2) {
        *distance_out = space->kernels->squared_gap(probe->given, probe->other, space->len);
        return true;
    }
    double product = space->kernels->product(probe->given, probe->other, space->len);

    *distance_out = space->distance == KEVY_IP
                        ? -product
                        : cosine_distance(product, probe->length * length_of(space, probe->other));
    return true;
}
