#include "freshness.h"

#include "paths.h"
#include "util/names.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { NAME_LETTERS = 1 + 8, STAMP_SIZE = NAME_LETTERS + 16 + 1 };

/* What is known of some files without reading them. */
typedef struct stamp {
    uint64_t hash; /* the same in whatever order they come */
    double newest; /* in seconds */
    bool lacks_file;
} stamp;

/* FNV-1a */
static const uint64_t hash_start = 0xcbf29ce484222325, hash_prime = 0x100000001b3;

static uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size) {
    for (size_t at = 0; at < size; at++)
        hash = (hash ^ ((const unsigned char *)bytes)[at]) * hash_prime;
    return hash;
}

static uint64_t hash_text(uint64_t hash, const char *text) {
    return hash_bytes(hash, text, strlen(text) + 1);
}

static double seconds(const struct stat *facts) {
    return (double)facts->st_mtim.tv_sec + (double)facts->st_mtim.tv_nsec / 1e9;
}

static void stamp_file(stamp *all, const char *name, const struct stat *facts) {
    const uint64_t hash =
        hash_bytes(hash_text(hash_start, name), &facts->st_size, sizeof facts->st_size);
    all->hash += hash_bytes(hash, &facts->st_mtim, sizeof facts->st_mtim);
    all->newest = fmax(all->newest, seconds(facts));
}

static void stamp_slices(stamp *all, const char *path) {
    DIR *folder = opendir(path);
    all->lacks_file |= !folder;
    struct stat facts;
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        if (vh_name_ends(entry->d_name, ".png") &&
            fstatat(dirfd(folder), entry->d_name, &facts, 0) == 0)
            stamp_file(all, entry->d_name, &facts);
    if (folder)
        closedir(folder);
}

static void stamp_path(stamp *all, const char *path) {
    struct stat facts;
    if (stat(path, &facts) != 0)
        all->lacks_file = true;
    else if (S_ISDIR(facts.st_mode))
        stamp_slices(all, path);
    else
        stamp_file(all, path, &facts);
}

static stamp stamp_sources(const item *one) {
    stamp all = {0};
    const char *path;
    for (size_t cursor = 0; (path = item_next_source(one, &cursor));) {
        char other[PATH_MAX];
        stamp_path(&all, path);
        if (find_other_half(path, other))
            stamp_path(&all, other);
    }
    return all;
}

void take_fingerprint(const item *one, char fingerprint[FINGERPRINT_SIZE]) {
    const arguments *typed = one->cohort->typed;
    uint64_t hash = hash_text(stamp_sources(one).hash, vh_version());
    const char *path;
    for (size_t cursor = 0; (path = item_next_source(one, &cursor));)
        hash = hash_text(hash, path);
    for (char *const *word = one->words; *word; word++)
        hash = hash_text(hash, *word);
    hash = hash_bytes(hash, &one->read.volume, sizeof one->read.volume);
    hash = hash_bytes(hash, one->read.spacing, sizeof one->read.spacing);
    hash = hash_bytes(hash, typed->window, sizeof typed->window);
    /* The letter keeps a spreadsheet from taking it for a number. */
    snprintf(fingerprint, FINGERPRINT_SIZE, "x%016" PRIx64, hash);
}

static bool stamp_if_there(stamp *all, const char *path) {
    struct stat facts;
    const bool exists = stat(path, &facts) == 0;
    if (exists)
        stamp_file(all, "", &facts);
    return exists;
}

/* A hash of its name, then one of its size and time. False if there is no such file. */
static bool stamp_output(const char *path, char text[STAMP_SIZE]) {
    char part[PATH_MAX];
    stamp all = {0};
    bool exists = stamp_if_there(&all, path);
    if (exists && find_other_half(path, part))
        stamp_if_there(&all, part);
    for (int64_t k = 0;
         is_slice_pattern(path) && vh_slice_name(path, k, part) && stamp_if_there(&all, part); k++)
        exists = true;
    /* The folder is left out, so that results can be moved. */
    resolve_path(path, part);
    snprintf(text, STAMP_SIZE, "x%08" PRIx32 "%016" PRIx64,
             (uint32_t)hash_text(hash_start, vh_base_name(part)), all.hash);
    return exists;
}

char *stamp_outputs(const item *one) {
    const script *words = &one->cohort->script;
    char *stamps = calloc(words->count + 1, STAMP_SIZE), next[STAMP_SIZE];
    char *end = stamps;
    for (size_t index = 0; stamps && index < words->count; index++)
        if (is_written(&words->words[index]) && stamp_output(one->words[index], next))
            end = stpcpy(end, next);
    return stamps;
}

const char *changed_output(const item *one, const char *stamps) {
    const script *words = &one->cohort->script;
    char now[STAMP_SIZE];
    for (size_t index = 0; one->words && one->words[index]; index++)
        if (is_written(&words->words[index]) && stamp_output(one->words[index], now) &&
            !strstr(stamps, now) &&
            (one->words[index] == item_output(one) ||
             memmem(stamps, strlen(stamps), now, NAME_LETTERS)))
            return one->words[index];
    return NULL;
}

static bool is_written_since(const char *path, double since) {
    struct stat facts;
    return stat(path, &facts) == 0 && facts.st_size > 0 && seconds(&facts) >= since;
}

/* Slices get their names in order, so a kill can leave only the last ones missing. */
static bool has_all_slices(vh_context *context, const item *one, const char *pattern,
                           double since) {
    vh_forecast forecast = VH_FORECAST;
    if (vh_chain_forecast(context, one->chain, one->input, &one->read, &forecast) != VH_OK)
        return false;
    char path[PATH_MAX];
    for (int64_t k = 0; k < forecast.size[2]; k++)
        if (!vh_slice_name(pattern, k, path) || !is_written_since(path, since))
            return false;
    return true;
}

static bool outputs_are_since(vh_context *context, const item *one, double since) {
    const script *words = &one->cohort->script;
    for (size_t index = 0; index < words->count; index++) {
        const char *path = one->words[index];
        char other[PATH_MAX];
        if (!is_written(&words->words[index]))
            continue;
        if (is_slice_pattern(path) ? !has_all_slices(context, one, path, since)
                                   : !is_written_since(path, since))
            return false;
        if (!is_half_of_pair(path))
            continue;
        vh_other_half_name(path, other);
        if (!is_written_since(other, since))
            return false;
    }
    return true;
}

bool outputs_exist(vh_context *context, const item *one) {
    return outputs_are_since(context, one, -INFINITY);
}

bool outputs_are_newer(vh_context *context, const item *one) {
    const stamp sources = stamp_sources(one);
    return !sources.lacks_file && outputs_are_since(context, one, sources.newest);
}
