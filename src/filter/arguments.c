#include "filter/arguments.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/number.h"

/* With the defaults if `values` is NULL. */
static gf_synopsis write_synopsis(const gf_named_filter *named, const double *values, unsigned raw)
{
    gf_synopsis synopsis;
    snprintf(synopsis.text, sizeof synopsis.text, "%s", named->name);
    for (int i = 0; named->parameters[i].name; i++) {
        const size_t used = strlen(synopsis.text);
        const gf_parameter *parameter = &named->parameters[i];
        const double value = values ? values[i] : parameter->fallback;
        if (parameter->rare && value == parameter->fallback)
            continue;
        char shown[32] = "";
        if (parameter->words)
            snprintf(shown, sizeof shown, "=%s", parameter->words[(int)value]);
        else if (!isnan(value))
            snprintf(shown, sizeof shown, "=%.9g%s", value, raw >> i & 1 ? "raw" : "");
        snprintf(synopsis.text + used, sizeof synopsis.text - used, "%c%s%s", i ? ',' : ':',
                 parameter->name, shown);
    }
    return synopsis;
}

gf_synopsis gf_write_form(const gf_operation *operation, const gf_named_filter *named)
{
    gf_synopsis synopsis = write_synopsis(named, NULL, 0);
    if (operation->syntax)
        snprintf(synopsis.text, sizeof synopsis.text, "%s", operation->syntax->form);
    return synopsis;
}

gf_synopsis gf_write_arguments(const gf_filter *filter)
{
    return write_synopsis(filter->named, filter->arguments, filter->raw_arguments);
}

static bool is_called(const gf_parameter *parameter, const char *name)
{
    return strcmp(parameter->name, name) == 0;
}

static bool is_level(const gf_parameter *parameter)
{
    return is_called(parameter, "threshold") || is_called(parameter, "range") ||
           is_called(parameter, "contrast") || is_called(parameter, "limit") ||
           is_called(parameter, "tolerance");
}

void gf_convert_raw_arguments(gf_filter *filter, gf_sample sample)
{
    for (int i = 0; i < GF_MAX_PARAMETERS; i++) {
        if (!(filter->raw_arguments >> i & 1))
            continue;
        filter->arguments[i] = filter->arguments[i] * 255 / gf_sample_white(sample);
        if (is_called(&filter->named->parameters[i], "threshold"))
            filter->threshold = filter->arguments[i];
        if (is_called(&filter->named->parameters[i], "limit"))
            filter->limit = filter->arguments[i];
    }
    filter->raw_arguments = 0;
}

/* The index of the null name if there is no such parameter. */
static int find_parameter(const gf_named_filter *named, const char *key, size_t length)
{
    int index = 0;
    for (const char *name; (name = named->parameters[index].name); index++)
        if (strlen(name) == length && memcmp(name, key, length) == 0)
            break;
    return index;
}

static bool read_word(const gf_parameter *parameter, const char *text, size_t length, double *value,
                      gf_error *error)
{
    const char *word = text + strspn(text, " ");
    size_t letters = length - (size_t)(word - text);
    while (letters > 0 && word[letters - 1] == ' ')
        letters--;
    char choices[128] = "";
    for (int i = 0; parameter->words[i]; i++) {
        const char *choice = parameter->words[i];
        *value = i;
        if (strlen(choice) == letters && memcmp(choice, word, letters) == 0)
            return true;
        const size_t used = strlen(choices);
        snprintf(choices + used, sizeof choices - used, "%s%s",
                 i == 0                    ? ""
                 : parameter->words[i + 1] ? ", "
                                           : " or ",
                 choice);
    }
    return gf_fail(error, GF_ERROR_ARGUMENT, "%s must be %s, not '%.*s'", parameter->name, choices,
                   (int)length, text);
}

static bool read_value(const gf_parameter *parameter, const char *text, size_t length,
                       double *value, gf_error *error)
{
    if (parameter->words)
        return read_word(parameter, text, length, value, error);
    if (!gf_parse_number(text, length, value) || !isfinite(*value))
        return gf_fail(error, GF_ERROR_ARGUMENT, "%s must be a finite number, not '%.*s'",
                       parameter->name, (int)length, text);
    if (*value < parameter->lowest || *value > parameter->highest)
        return gf_fail(error, GF_ERROR_ARGUMENT, "%s must be from %.9g to %.9g%s%s",
                       parameter->name, parameter->lowest, parameter->highest,
                       parameter->reason ? ": " : "", parameter->reason ? parameter->reason : "");
    return !parameter->whole || *value == floor(*value) ||
           gf_fail(error, GF_ERROR_ARGUMENT, "%s must be a whole number", parameter->name);
}

static bool read_argument(gf_filter *filter, int index, const char *text, size_t length,
                          gf_error *error)
{
    gf_parameter parameter = filter->named->parameters[index];
    if (is_level(&parameter) && gf_strip_raw(text, &length)) {
        filter->raw_arguments |= 1U << index;
        /* What the range of levels comes to in floats, and in 16 bits. */
        parameter.lowest /= 255;
        parameter.highest *= 257;
    }
    return read_value(&parameter, text, length, &filter->arguments[index], error);
}

bool gf_read_arguments(gf_filter *filter, const char *text, gf_error *error)
{
    const gf_named_filter *named = filter->named;
    double *values = filter->arguments;
    int count = 0;
    for (; named->parameters[count].name; count++)
        values[count] = named->parameters[count].fallback;
    if (text && count == 0)
        return gf_fail(error, GF_ERROR_ARGUMENT, "this filter takes no arguments");

    bool given[GF_MAX_PARAMETERS] = {false};
    for (int position = 0; text; position++) {
        text += strspn(text, " ");
        const char *end = text + strcspn(text, ",");
        const char *equals = memchr(text, '=', (size_t)(end - text));
        const int index = equals ? find_parameter(named, text, strcspn(text, " =")) : position;
        if (index >= count && equals)
            return gf_fail(error, GF_ERROR_ARGUMENT, "unknown argument '%.*s'; the form is %s",
                           (int)(equals - text), text, write_synopsis(named, NULL, 0).text);
        if (index >= count || (!equals && named->parameters[index].rare))
            return gf_fail(error, GF_ERROR_ARGUMENT,
                           "too many arguments (decimals take a point); the form is %s",
                           write_synopsis(named, NULL, 0).text);
        const gf_parameter *parameter = &named->parameters[index];
        if (given[index])
            return gf_fail(error, GF_ERROR_ARGUMENT, "%s is given twice", parameter->name);
        given[index] = true;
        const char *value = equals ? equals + 1 : text;
        if (!read_argument(filter, index, value, (size_t)(end - value), error))
            return false;
        text = *end ? end + 1 : NULL;
    }
    for (int i = 0; i < count; i++)
        if (isnan(values[i]))
            return gf_fail(error, GF_ERROR_ARGUMENT, "%s is missing; the form is %s",
                           named->parameters[i].name, write_synopsis(named, NULL, 0).text);
    return true;
}
