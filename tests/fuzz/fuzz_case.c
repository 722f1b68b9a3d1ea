/* A case is either refused as bad input, or its stored text reads back to the same case.
 * The input is a case and then its overrides, each after a '`'. */
#include "base/utf8.h"
#include "io/case/case_file.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void require(bool holds, const HeatError *error)
{
    if (!holds) {
        fprintf(stderr, "%s\n", error->message);
        abort();
    }
}

static void read_back(const HeatCaseInput *input, const HeatCase *problem)
{
    const int64_t *count = problem->grid.count;
    const HeatStoredCase stored = {
        "stored", problem->text, {count[0], count[1], count[2]}, .files = problem->files};
    HeatError error = {0};
    HeatCase *again = NULL;
    require(heat_case_read(input, &stored, &again, &error) == HEAT_OK, &error);
    require(strcmp(again->text, problem->text) == 0, &error);
    heat_case_destroy(again);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    HeatText text = {0};
    heat_text_append(&text, (const char *)data, size);
    if (text.chars) {
        const char *overrides[8];
        char *rest = text.chars;
        HeatCaseInput input = {.text = strsep(&rest, "`"), .overrides = overrides};
        while (rest && input.override_count < HEAT_LENGTH(overrides)) {
            overrides[input.override_count++] = strsep(&rest, "`");
        }
        HeatError error = {0};
        HeatCase *problem = NULL;
        if (heat_case_read(&input, NULL, &problem, &error) == HEAT_OK) {
            read_back(&(HeatCaseInput){0}, problem);
            read_back(&input, problem);
        } else {
            require(error.status == HEAT_BAD_INPUT && heat_utf8_is_valid(error.message), &error);
        }
        heat_case_destroy(problem);
    }
    heat_text_free(&text);
    return 0;
}
