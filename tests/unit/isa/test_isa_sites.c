/* The accesses that the event stream has are those that the counters count. */
#include <string.h>

#include "isa/x86_sites.h"
#include "opcode_space.h"
#include "stream/trace.h"
#include "testing.h"

static int failures, forms_with_sites;

/* With every lane active; a rep has one element, and an xsave area one byte. */
static void add_site(const struct x86_site *site, struct x86_activity activity,
                     struct trace_work *sum)
{
    uint64_t count = site->form == X86_SITE_GATHER ? activity.lanes
                     : site->form == X86_SITE_ROWS ? X86_TILE_ROWS
                                                   : 1;
    uint64_t bytes = site->form == X86_SITE_SAVED_STATE ? 1 : count * site->bytes;
    *(site->is_store ? &sum->stores : &sum->loads) += count;
    *(site->is_store ? &sum->bytes_stored : &sum->bytes_loaded) += bytes;
}

static bool is_well_formed(const struct x86_site *site, struct x86_activity activity)
{
    bool has_lanes = site->form == X86_SITE_MASKED || site->form == X86_SITE_PACKED;
    return site->bytes && (!has_lanes || (site->bytes <= 64 && site->bytes % activity.lanes == 0));
}

static void check_form(const struct form *form)
{
    struct x86_instruction x86;
    struct x86_site sites[X86_MAX_SITES];
    assert_true(ZYAN_SUCCESS(x86_decode(form->bytes, sizeof form->bytes, &x86)));
    struct x86_activity activity = x86_activity(&x86);
    size_t count = x86_sites(&x86, sites);
    struct trace_work sum = {0};
    bool is_right = true;
    for (size_t i = 0; i < count; i++) {
        add_site(&sites[i], activity, &sum);
        is_right &= is_well_formed(&sites[i], activity) &&
                    (i == 0 || sites[i].is_store || !sites[i - 1].is_store);
    }
    uint64_t units = activity.lanes ? activity.lanes : 1;
    const struct facts *facts = &form->facts;
    struct trace_work counted = {0, facts_count(facts, 1, units, 0, COUNTER_LOADS),
                                 facts_count(facts, 1, units, 0, COUNTER_STORES),
                                 facts_count(facts, 1, units, 0, COUNTER_BYTES_LOADED),
                                 facts_count(facts, 1, units, 0, COUNTER_BYTES_STORED)};
    forms_with_sites += count != 0;
    if ((!is_right || memcmp(&sum, &counted, sizeof sum) != 0) && failures++ < 20)
        print_error("the sites of %s differ from its counts\n", form->name);
}

static void every_form_agrees_with_its_counts(void **state)
{
    (void)state;
    walk_opcode_space(check_form);
    assert_int_equal(failures, 0);
    assert_true(forms_with_sites > 10000);
}

static uint32_t flags_of_last_site(const char *bytes)
{
    struct x86_instruction x86;
    struct x86_site sites[X86_MAX_SITES];
    assert_true(ZYAN_SUCCESS(x86_decode((const uint8_t *)bytes, strlen(bytes), &x86)));
    size_t count = x86_sites(&x86, sites);
    assert_true(count > 0);
    return x86_shape_flags(&sites[count - 1]);
}

static void flags_tell_the_kind_of_access(void **state)
{
    (void)state;
    assert_int_equal(flags_of_last_site("\x8b\x07"), 0);                          /* mov */
    assert_int_equal(flags_of_last_site("\x53"), SHAPE_STORE | SHAPE_STACK);      /* push */
    assert_int_equal(flags_of_last_site("\xc3"), SHAPE_STACK);                    /* ret */
    assert_int_equal(flags_of_last_site("\xc9"), SHAPE_STACK);                    /* leave */
    assert_int_equal(flags_of_last_site("\x66\x0f\x38\x2a\x07"), 0);              /* movntdqa */
    assert_int_equal(flags_of_last_site("\xc4\xe2\x6d\x92\x04\x8f"), SHAPE_LANE); /* vgatherdps */
    assert_int_equal(flags_of_last_site("\x0f\x2b\x07"),                          /* movntps */
                     SHAPE_STORE | SHAPE_NON_TEMPORAL);
    assert_int_equal(flags_of_last_site("\xc4\xe2\x6d\x2e\x07"), /* vmaskmovps */
                     SHAPE_STORE | SHAPE_MASKED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_form_agrees_with_its_counts),
        cmocka_unit_test(flags_tell_the_kind_of_access),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
