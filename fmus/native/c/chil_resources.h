/* Reads a model's tables from its resources folder.

   tables.bin holds "CHILTAB1", then for each table its rows and columns as 64-bit integers and
   its values as doubles, row by row, all little-endian. Being binary, it needs no locale. */
#ifndef CHIL_RESOURCES_H
#define CHIL_RESOURCES_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "chil_runtime.h"

#define CHIL_LONGEST_PATH 8192
#define CHIL_LARGEST_TABLE 50000000

#ifdef _WIN32
/* Declared here because windows.h would flood the model's names with macros. */
__declspec(dllimport) int __stdcall MultiByteToWideChar(unsigned, unsigned long, const char *, int,
                                                        wchar_t *, int);
#endif

CHIL_HELPER int chil_hex_digit(char c) {
    if (c >= '0' && c <= '9') return c - '0';
    return (c | 32) >= 'a' && (c | 32) <= 'f' ? (c | 32) - 'a' + 10 : -1;
}

/* Accepts file:/a, file:///a, file://localhost/a, file://host/share and a plain path. */
CHIL_HELPER void chil_path_from_uri(const char *uri, char path[CHIL_LONGEST_PATH]) {
    bool encoded = strncmp(uri, "file:", 5) == 0;
    if (encoded) uri += 5;
    if (encoded && strncmp(uri, "//localhost/", 12) == 0) uri += 11;
    if (encoded && strncmp(uri, "///", 3) == 0) uri += 2;
#ifdef _WIN32
    size_t slashes = strspn(uri, "/");
    if (uri[slashes] && (uri[slashes + 1] == ':' || strncmp(uri + slashes + 1, "%3A", 3) == 0))
        uri += slashes;
#endif
    size_t length = 0;
    for (; *uri && length < CHIL_LONGEST_PATH - 1; uri++) {
        if (encoded && *uri == '%' && chil_hex_digit(uri[1]) >= 0 && chil_hex_digit(uri[2]) >= 0) {
            path[length++] = (char)(16 * chil_hex_digit(uri[1]) + chil_hex_digit(uri[2]));
            uri += 2;
        } else {
            path[length++] = *uri;
        }
    }
    path[length] = '\0';
}

CHIL_HELPER FILE *chil_open_resource(const char *folder, const char *name) {
    char path[CHIL_LONGEST_PATH];
    if (snprintf(path, sizeof path, "%s/%s", folder, name) >= (int)sizeof path) return NULL;
#ifdef _WIN32
    wchar_t wide[CHIL_LONGEST_PATH];
    const unsigned utf8 = 65001;
    FILE *file = NULL;
    if (MultiByteToWideChar(utf8, 0, path, -1, wide, CHIL_LONGEST_PATH)) file = _wfopen(wide, L"rb");
    if (file) return file;
#endif
    return fopen(path, "rb");
}

CHIL_HELPER bool chil_read_table(FILE *file, ChilTable *table) {
    int64_t shape[2];
    if (fread(shape, sizeof shape, 1, file) != 1) return false;
    if (shape[0] < 1 || shape[1] < 1 || shape[0] > CHIL_LARGEST_TABLE / shape[1]) return false;
    size_t count = (size_t)(shape[0] * shape[1]);
    *table = (ChilTable){shape[0], shape[1], malloc(count * sizeof(double))};
    return table->values && fread(table->values, sizeof(double), count, file) == count;
}

CHIL_HELPER bool chil_read_tables(const char *folder, ChilTable *tables, int count) {
    FILE *file = chil_open_resource(folder, "tables.bin");
    if (!file) return false;
    char magic[8];
    bool good = fread(magic, sizeof magic, 1, file) == 1 && memcmp(magic, "CHILTAB1", 8) == 0;
    for (int k = 0; good && k < count; k++) good = chil_read_table(file, &tables[k]);
    fclose(file);
    return good;
}

#endif
