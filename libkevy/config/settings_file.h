/* Settings from a TOML file. */
#ifndef KEVY_CONFIG_SETTINGS_FILE_H
#define KEVY_CONFIG_SETTINGS_FILE_H
#include "config/settings.h"

/* Sets what the file names, and `config_file`. KEVY_NOT_FOUND if there is no such file. */
enum kevy_status kevy_settings_read_file(struct kevy_settings *settings, const char *path,
                                         struct kevy_error *error);
#endif
