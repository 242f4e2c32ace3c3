#include "cli/summary.h"
#include "views/findings.h"

void summary_findings(const profile *p, FILE *out) {
    findings all = findings_read(p);
    if (all.count)
        fputs("\nWhat stands out:\n", out);
    findings_print(&all, "  ", out);
    findings_free(&all);
}
