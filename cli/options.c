#include "cli/options.h"

#include <getopt.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/number.h"
#include "config/settings.h"

const char cli_usage[] =
    "Usage: kevy-cli [option...] [command [argument...]]\n"
    "       kevy-cli [--kevy] subcommand [option...]\n"
    "\n"
    "Runs one command. Without one, runs each line of standard input, or gives a prompt.\n"
    "\n"
    "  -h HOST           the server's name or address (default 127.0.0.1)\n"
    "  -p PORT           its port (default 6004)\n"
    "  -s SOCKET         its Unix socket, in place of the host and the port\n"
    "  -u, --url URL     redis://[[USER:]PASSWORD@]HOST[:PORT][/DATABASE], or rediss:// for TLS\n"
    "  --user NAME       the user to log in as\n"
    "  -a PASSWORD       the password; --pass-file and KEVY_CLI_AUTH keep it more private\n"
    "  --pass-file FILE  take the password from the first line of a file\n"
    "  --tls             speak TLS, and check the server's certificate and name\n"
    "  --cacert FILE     the authorities to trust, in place of the system's\n"
    "  --cert FILE, --key FILE\n"
    "                    the client's own certificate and key\n"
    "  --sni NAME        the name to expect in the server's certificate (default HOST)\n"
    "  --insecure        take any certificate\n"
    "  -n DATABASE       the database to start in (default 0)\n"
    "  -2, -3            speak RESP2 (the default) or RESP3\n"
    "  --raw             print values as they are, one a line\n"
    "  --json            print each reply as a line of JSON; speaks RESP3 unless -2 is given\n"
    "  --help, --version\n"
    "\n"
    "Subcommands:\n"
    "  backup --data-dir DIRECTORY --to FILE\n"
    "                    copy a data directory into one file, with or without a server on it\n"
    "  restore --from FILE --to DIRECTORY [--log-dir DIRECTORY --until TIME|CURSOR]\n"
    "                    make a data directory from a backup, and from the log since then\n"
    "  doctor [--quiet] [--warn-is-failure] [--json]\n"
    "                    verify all tables, indexes and views, and the health of the shards\n"
    "  sql compile FILE [--apply [--url HOST:PORT]] [--skip-unserved] [--dialect NAME]\n"
    "                    turn an SQL schema into declarations and query cards\n"
    "  sql plan FILE     say which of its queries kevy can serve, and what the others need\n"
    "  feed [--cursor FILE] [--from-start] [--once] [prefix...]\n"
    "                    follow the changes of all shards, in order, as lines of JSON\n"
    "  export [--prefix P] [--resume] FILE\n"
    "                    write keys as commands; FILE may be - or end in .zst\n"
    "  export --rdb [--for redis|valkey] [--core-types] [--prefix P] [--resume] FILE\n"
    "                    write all databases and functions as an RDB file\n"
    "  import [--strict] [--resume] FILE\n"
    "                    load a file of commands, or an RDB file of Redis or Valkey\n"
    "  import --csv|--jsonl --prefix P --key COLUMN[,...] [--encoding E] [option...] FILE\n"
    "                    load rows as hashes; --csv also takes --format csv|text|mysql|outfile,\n"
    "                    --separator C, --columns NAME,... and --null WORD\n"
    "  digest PREFIX     count the keys under a prefix, with a checksum of their data\n"
    "  diff HOST:PORT|URL HOST:PORT|URL PREFIX...\n"
    "                    compare those of two servers\n"
    "  inspect PREFIX    count keys by type, and show some\n"
    "  copy-prefix [--rate KEYS_A_SECOND] FROM TO\n"
    "  delete-prefix [--rate KEYS_A_SECOND] [--dry-run] PREFIX\n"
    "\n"
    "Exits with 1 after an error reply or a failed connection, and with 2 after wrong usage.\n"
    "A subcommand exits with 1 after any failure.\n";

enum {
    OPTION_PASS_FILE = 256,
    OPTION_USER,
    OPTION_TLS,
    OPTION_CACERT,
    OPTION_CERT,
    OPTION_KEY,
    OPTION_SNI,
    OPTION_INSECURE,
    OPTION_RAW,
    OPTION_JSON,
    OPTION_HELP,
    OPTION_VERSION,
    OPTION_KEVY,
    OPTION_FIRST_OWN,
};

/* The plus stops at the command, whose arguments may start with a dash. */
static const char short_options[] = "+:h:p:s:u:a:n:23";
static const struct option long_options[] = {
    { "pass-file", required_argument, NULL, OPTION_PASS_FILE },
    { "pass", required_argument, NULL, 'a' },
    { "url", required_argument, NULL, 'u' },
    { "user", required_argument, NULL, OPTION_USER },
    { "tls", no_argument, NULL, OPTION_TLS },
    { "cacert", required_argument, NULL, OPTION_CACERT },
    { "cert", required_argument, NULL, OPTION_CERT },
    { "key", required_argument, NULL, OPTION_KEY },
    { "tls-key", required_argument, NULL, OPTION_KEY },
    { "sni", required_argument, NULL, OPTION_SNI },
    { "insecure", no_argument, NULL, OPTION_INSECURE },
    { "raw", no_argument, NULL, OPTION_RAW },
    { "json", no_argument, NULL, OPTION_JSON },
    { "help", no_argument, NULL, OPTION_HELP },
    { "version", no_argument, NULL, OPTION_VERSION },
    { "kevy", no_argument, NULL, OPTION_KEVY },
    { NULL, 0, NULL, 0 },
};

static enum kevy_status take_number(int option, int64_t min, int64_t max, int64_t *number_out,
                                    struct kevy_error *error)
{
    if (kevy_parse_integer(kevy_bytes_of(optarg), number_out) && *number_out >= min &&
        *number_out <= max)
        return KEVY_OK;
    return kevy_error_set(error, KEVY_SYNTAX,
                          "-%c takes a number from %" PRId64 " to %" PRId64 ", not '%s'", option,
                          min, max, optarg);
}

static enum kevy_status read_first_line(const char *path, char **line_out, struct kevy_error *error)
{
    enum kevy_status status = KEVY_OK;
    FILE *file = fopen(path, "re");
    size_t capacity = 0;

    if (file == NULL)
        return kevy_error_set(error, KEVY_IO, "cannot open %s: %m", path);
    if (getline(line_out, &capacity, file) > 0)
        (*line_out)[strcspn(*line_out, "\r\n")] = '\0';
    else if (feof(file))
        status = kevy_error_set(error, KEVY_INVALID, "%s holds no password", path);
    else
        status = kevy_error_set(error, KEVY_IO, "cannot read %s: %m", path);
    fclose(file);
    return status;
}

static enum kevy_status take_password(struct cli_options *options, int option,
                                      struct kevy_error *error)
{
    if (options->password != NULL)
        return kevy_error_set(error, KEVY_SYNTAX, "give the password only once");
    if (option == OPTION_PASS_FILE)
        return read_first_line(optarg, &options->password, error);
    options->password = strdup(optarg);
    explicit_bzero(optarg, strlen(optarg)); /* other users can read our arguments */
    return options->password != NULL ? KEVY_OK : kevy_error_no_memory(error);
}

/* Names the option without its value, which may be a password. */
static enum kevy_status refuse(int option, const char *word, struct kevy_error *error)
{
    struct kevy_path name = optopt > 0 && optopt < OPTION_PASS_FILE
                                ? kevy_path_format("-%c", optopt)
                                : kevy_path_format("%.*s", (int)strcspn(word, "="), word);

    if (option == ':')
        return kevy_error_set(error, KEVY_SYNTAX, "%s needs a value", name.text);
    if (optopt >= OPTION_PASS_FILE)
        return kevy_error_set(error, KEVY_SYNTAX, "%s takes no value", name.text);
    return kevy_error_set(error, KEVY_SYNTAX, "unknown option %s", name.text);
}

/* The field that an option's value goes into as it stands, or NULL. */
static const char **text_field(struct cli_target *target, int option)
{
    switch (option) {
    case 'h':
        return &target->host;
    case 's':
        return &target->socket_path;
    case OPTION_USER:
        return &target->user;
    case OPTION_CACERT:
        return &target->tls.ca_file;
    case OPTION_CERT:
        return &target->tls.cert_file;
    case OPTION_KEY:
        return &target->tls.key_file;
    case OPTION_SNI:
        return &target->server_name;
    default:
        return NULL;
    }
}

static enum kevy_status take_url(struct cli_options *options, struct kevy_error *error)
{
    if (options->url.text[0] != '\0')
        return kevy_error_set(error, KEVY_SYNTAX, "give the URL only once");
    return cli_target_aim(&options->target, optarg, &options->url, error);
}

static enum kevy_status take_option(struct cli_options *options, int option,
                                    struct kevy_error *error)
{
    if (option == 'u' || (option == 'h' && cli_is_url(optarg)))
        return take_url(options, error);
    if (text_field(&options->target, option) != NULL) {
        *text_field(&options->target, option) = optarg;
        return KEVY_OK;
    }
    switch (option) {
    case 'p':
        return take_number(option, 1, UINT16_MAX, &options->target.port, error);
    case 'n':
        return take_number(option, 0, INT32_MAX, &options->target.database, error);
    case 'a':
    case OPTION_PASS_FILE:
        return take_password(options, option, error);
    case OPTION_TLS:
        options->target.wants_tls = true;
        break;
    case OPTION_INSECURE:
        options->target.tls.peer_check = KEVY_PEER_UNCHECKED;
        break;
    case OPTION_RAW:
    case OPTION_JSON:
        options->print = option == OPTION_RAW ? cli_print_raw : cli_print_json;
        break;
    case '2':
    case '3':
        options->protocol = option - '0';
        break;
    default:
        if (option >= OPTION_FIRST_OWN)
            options->own[option - OPTION_FIRST_OWN] = optarg != NULL ? optarg : "";
        options->wants_subcommand |= option == OPTION_KEVY;
        options->wants_help |= option == OPTION_HELP;
        options->wants_version |= option == OPTION_VERSION;
    }
    return KEVY_OK;
}

/* Where a server with no settings listens. */
static struct cli_target default_target(void)
{
    struct kevy_settings server;

    kevy_settings_default(&server);
    return (struct cli_target){ .host = "127.0.0.1", .port = server.port };
}

static const char *choose_password(const struct cli_options *options)
{
    const char *given = options->password != NULL ? options->password : options->target.password;
    const char *password = given != NULL ? given : getenv("KEVY_CLI_AUTH");

    return password != NULL && password[0] != '\0' ? password : NULL;
}

/* Goes through the words after the first, and leaves those that are no options. */
static enum kevy_status take_options(struct cli_options *options, const char *letters,
                                     const struct option *names, struct kevy_error *error)
{
    char **argv = options->words;
    int option;

    optind = 0;
    while ((option = getopt_long((int)options->word_count, argv, letters, names, NULL)) != -1) {
        if (option == '?' || option == ':')
            return refuse(option, argv[optind - 1], error);
        KEVY_TRY(take_option(options, option, error));
    }
    options->words += optind;
    options->word_count -= (size_t)optind;
    return KEVY_OK;
}

/* Its options may also follow its arguments, and win over others of the same name. */
static enum kevy_status take_subcommand(struct cli_options *options, struct kevy_error *error)
{
    const struct cli_subcommand *subcommand = options->subcommand;
    struct option names[CLI_OWN_OPTIONS_MAX + KEVY_COUNT_OF(long_options)];
    struct option *next = names;

    for (int i = 0; i < CLI_OWN_OPTIONS_MAX && subcommand->options[i].name != NULL; i++)
        *next++ =
            (struct option){ subcommand->options[i].name,
                             subcommand->options[i].takes_value ? required_argument : no_argument,
                             NULL, OPTION_FIRST_OWN + i };
    memcpy(next, long_options, sizeof long_options);
    KEVY_TRY(take_options(options, short_options + 1, names, error));
    if (options->word_count > subcommand->most_words)
        return kevy_error_set(error, KEVY_SYNTAX, "%s has too many arguments", subcommand->name);
    return KEVY_OK;
}

/* After other options a word is a command, unless --kevy says otherwise: the server may have one of
 * the same name. */
static enum kevy_status find_subcommand(struct cli_options *options, bool is_first,
                                        struct kevy_error *error)
{
    if (options->word_count > 0 && (is_first || options->wants_subcommand))
        options->subcommand = cli_subcommand_named(options->words[0]);
    if (options->subcommand != NULL) {
        options->wants_subcommand = true;
        return take_subcommand(options, error);
    }
    if (!options->wants_subcommand || options->wants_help)
        return KEVY_OK;
    if (options->word_count == 0)
        return kevy_error_set(error, KEVY_SYNTAX, "--kevy needs a subcommand");
    return kevy_error_set(error, KEVY_SYNTAX, "unknown subcommand '%s'", options->words[0]);
}

enum kevy_status cli_options_parse(struct cli_options *options, int argc, char **argv,
                                   struct kevy_error *error)
{
    *options = (struct cli_options){ .target = default_target(),
                                     .print = cli_print_annotated,
                                     .words = argv,
                                     .word_count = (size_t)argc };
    KEVY_TRY(take_options(options, short_options, long_options, error));
    KEVY_TRY(find_subcommand(options, options->words == argv + 1, error));
    options->target.resp3 =
        options->protocol != 0 ? options->protocol == 3 : options->print == cli_print_json;
    options->target.password = choose_password(options);
    return KEVY_OK;
}

void cli_options_free(struct cli_options *options)
{
    free(options->password);
}
