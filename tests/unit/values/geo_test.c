#include <math.h>

#include "tests/unit/base/seeded.h"
#include "values/geo_hits.h"
#include "values/geo_shape.h"

enum { SEEDS = 4, HITS_MAX = 300 };

static double draw_within(uint64_t *random, double most)
{
    return ((double)random_below(random, 1 << 30) / (1 << 29) - 1) * most;
}

static struct kevy_geo_point draw_near(uint64_t *random, struct kevy_geo_point point,
                                       double degrees)
{
    return (struct kevy_geo_point){ remainder(point.longitude + draw_within(random, degrees), 360),
                                    point.latitude + draw_within(random, degrees) };
}

static struct kevy_geo_point draw_point(uint64_t *random, double latitude_max)
{
    return (struct kevy_geo_point){ draw_within(random, 180), draw_within(random, latitude_max) };
}

START_TEST(a_score_keeps_a_point_to_within_half_a_metre)
{
    uint64_t random = (uint64_t)_i;

    for (size_t round = 0; round < 10000; round++) {
        struct kevy_geo_point point = draw_point(&random, KEVY_LATITUDE_MAX);
        double score = kevy_score_of_point(point);

        require(kevy_geo_distance_m(point, kevy_geo_point_of_score(score)) < 0.5);
        require(kevy_score_of_point(kevy_geo_point_of_score(score)) == score);
    }
}
END_TEST

START_TEST(any_score_is_a_point_on_the_grid)
{
    const double scores[] = { -INFINITY, -1e300, -1, -0.5, 0x1p52, 0x1p63, 0x1p64, INFINITY };

    for (size_t i = 0; i < KEVY_COUNT_OF(scores); i++)
        ck_assert(kevy_geo_point_is_on_grid(kevy_geo_point_of_score(scores[i])));
}
END_TEST

static size_t cells_with(const struct kevy_geo_shape *shape, struct kevy_geo_point point)
{
    struct kevy_geo_cell cells[KEVY_GEO_COVER_MAX];
    double score = kevy_score_of_point(point);
    size_t count = 0;

    for (size_t i = kevy_geo_cover(shape, cells); i-- > 0;)
        count += kevy_geo_first_score(cells[i]) <= score && score < kevy_geo_end_score(cells[i]);
    return count;
}

START_TEST(a_circle_has_what_is_near_enough_and_each_such_point_is_in_one_cell)
{
    uint64_t random = (uint64_t)_i;
    size_t inside = 0;

    for (size_t round = 0; round < 20000; round++) {
        double degrees = ldexp(5, -(int)random_below(&random, 18));
        struct kevy_geo_point centre = draw_point(&random, 70);
        struct kevy_geo_shape circle = kevy_geo_circle(centre, degrees * 50000);
        struct kevy_geo_point point = draw_near(&random, centre, degrees);
        double distance_m;
        bool is_inside = kevy_geo_contains(&circle, point, &distance_m);

        require(is_inside == (kevy_geo_distance_m(centre, point) <= circle.reach_m));
        require(!is_inside || cells_with(&circle, point) == 1);
        inside += is_inside;
    }
    ck_assert_uint_gt(inside, 2000);
}
END_TEST

START_TEST(the_cells_of_a_small_shape_are_small)
{
    struct kevy_geo_shape box = kevy_geo_box((struct kevy_geo_point){ 13.4, 38.1 }, 1000, 1000);
    struct kevy_geo_cell cells[KEVY_GEO_COVER_MAX];

    for (size_t i = kevy_geo_cover(&box, cells); i-- > 0;) {
        struct kevy_geo_area area = kevy_geo_area_of(cells[i]);

        ck_assert_double_lt(area.east - area.west, 0.05);
    }
}
END_TEST

START_TEST(a_polygon_leaves_out_its_notch)
{
    const struct kevy_geo_point vertices[] = { { 0, 0 }, { 4, 0 }, { 4, 4 }, { 2, 1 }, { 0, 4 } };
    struct kevy_geo_shape polygon = kevy_geo_polygon(vertices, KEVY_COUNT_OF(vertices));
    double distance_m;

    ck_assert(kevy_geo_contains(&polygon, (struct kevy_geo_point){ 0.5, 2 }, &distance_m));
    ck_assert(kevy_geo_contains(&polygon, (struct kevy_geo_point){ 3.5, 2 }, &distance_m));
    ck_assert(!kevy_geo_contains(&polygon, (struct kevy_geo_point){ 2, 2 }, &distance_m));
}
END_TEST

/* Each hit comes once, and none that is wanted has a nearer one after it. */
static void require_order(const struct kevy_geo_hit *hits, size_t count, size_t wanted, int sign)
{
    bool is_seen[HITS_MAX] = { false };

    for (size_t i = 0; i < count; i++) {
        require(!is_seen[hits[i].serial]);
        is_seen[hits[i].serial] = true;
        for (size_t later = i + 1; i < wanted && later < count; later++) {
            double rise = sign * (hits[later].distance_m - hits[i].distance_m);

            require(rise > 0 ||
                    (rise == 0 && (wanted < count || hits[i].serial < hits[later].serial)));
        }
    }
}

START_TEST(the_wanted_hits_come_first_and_in_order)
{
    uint64_t random = (uint64_t)_i;
    struct kevy_geo_hit hits[HITS_MAX];

    for (size_t count = 0; count <= HITS_MAX; count++) {
        size_t wanted = 1 + random_below(&random, count + count / 4 + 1);
        size_t distances = 1 + random_below(&random, 2 * count + 1);
        bool farthest_first = random_one_in(&random, 2);

        for (size_t i = 0; i < count; i++)
            hits[i] = (struct kevy_geo_hit){ .distance_m = (double)random_below(&random, distances),
                                             .serial = i };
        kevy_geo_sort(hits, count, wanted, farthest_first);
        require_order(hits, count, wanted, farthest_first ? -1 : 1);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_score_keeps_a_point_to_within_half_a_metre, 0, SEEDS);
    tcase_add_test(tests, any_score_is_a_point_on_the_grid);
    tcase_add_loop_test(tests, a_circle_has_what_is_near_enough_and_each_such_point_is_in_one_cell,
                        0, SEEDS);
    tcase_add_test(tests, the_cells_of_a_small_shape_are_small);
    tcase_add_test(tests, a_polygon_leaves_out_its_notch);
    tcase_add_loop_test(tests, the_wanted_hits_come_first_and_in_order, 0, SEEDS);
}
