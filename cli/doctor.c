/* kevy-cli doctor: one exit code for the health of a server and of all that is declared on it. */
#include "cli/doctor.h"

#include "cli/options.h"
#include "cli/session.h"

enum { QUIET, WARN_IS_FAILURE };

enum kevy_status doctor_demand(struct cli_connection *connection, const char *command,
                               struct cli_reply *reply_out, struct kevy_error *error)
{
    struct kevy_bytes name = kevy_bytes_of(command);

    KEVY_TRY(cli_connection_call(connection, &name, 1, reply_out, error));
    if (reply_out->type != CLI_ERROR)
        return KEVY_OK;
    kevy_error_format(error, "%s failed: %s", command, reply_out->text.data);
    cli_reply_free(reply_out);
    return KEVY_INVALID;
}

/* Nothing can be verified without every shard, and asking would only wait. */
static enum kevy_status examine(struct cli_connection *connection, struct doctor_report *report,
                                struct kevy_error *error)
{
    struct cli_reply info;

    KEVY_TRY(doctor_demand(connection, "INFO", &info, error));
    const char *text = info.type == CLI_STRING ? info.text.data : "";
    enum kevy_status status = doctor_examine_processes(text, report, error);

    if (status == KEVY_OK)
        status = doctor_examine_replication(text, report, error);
    cli_reply_free(&info);
    if (status != KEVY_OK || report->has_shard_down || report->is_loading)
        return status;
    return doctor_examine_catalog(connection, report, error);
}

static enum kevy_status connect_and_examine(struct cli_target target, struct doctor_report *report,
                                            struct kevy_error *error)
{
    struct cli_connection connection;

    target.resp3 = false;
    KEVY_TRY(cli_connection_open(&connection, &target, error));
    enum kevy_status status = examine(&connection, report, error);

    cli_connection_close(&connection);
    return status;
}

static bool conclude(const struct doctor_report *report, const struct cli_options *options)
{
    bool is_quiet = options->own[QUIET] != NULL;
    size_t failures = report->verdicts[DOCTOR_DRIFT] + report->verdicts[DOCTOR_FAIL] +
                      (options->own[WARN_IS_FAILURE] != NULL ? report->verdicts[DOCTOR_WARN] : 0);
    struct kevy_error error;

    if (is_quiet && failures == 0)
        return true;
    if (options->print == cli_print_json)
        doctor_print_json(report, failures == 0, stdout);
    else
        doctor_print_text(report, is_quiet, stdout);
    if (cli_flush_output(&error) != KEVY_OK) {
        cli_complain("%s", error.message);
        return false;
    }
    if (failures > 0)
        cli_complain("%zu check(s) failed", failures);
    return failures == 0;
}

static void give_up(const struct kevy_error *error, const struct cli_options *options)
{
    cli_complain("%s", error->message);
    if (options->print != cli_print_json)
        return;
    fputs("{\"ok\":false,\"error\":", stdout);
    cli_print_json_string(kevy_bytes_of(error->message), stdout);
    puts("}");
}

static bool run(const struct cli_options *options)
{
    struct doctor_report report = { 0 };
    struct kevy_error error;
    bool has_passed = false;

    if (connect_and_examine(options->target, &report, &error) == KEVY_OK)
        has_passed = conclude(&report, options);
    else
        give_up(&error, options);
    doctor_report_free(&report);
    return has_passed;
}

const struct cli_subcommand cli_doctor = {
    .name = "doctor",
    .run = run,
    .options = { [QUIET] = { "quiet", false }, [WARN_IS_FAILURE] = { "warn-is-failure", false } },
};
