"""What happens to a diff between the tool that made it and the upload."""

import codecs
import re

COUNTS = re.compile(rb"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.M)


def recount(patch, old, new):
    def changed(match):
        counts = max(int(match[2] or 1) + old, 0), max(int(match[4] or 1) + new, 0)
        return b"@@ -%b,%d +%b,%d @@" % (match[1], counts[0], match[3], counts[1])

    return COUNTS.sub(changed, patch)


def without_hashes(patch):
    return re.sub(rb"(?m)^index .*\n(?=--- )", b"", patch)


def powershell(patch, page="cp437"):
    return codecs.BOM_UTF16_LE + re.sub("\r?\n", "\r\n", patch.decode(page)).encode("utf-16-le")


def fenced(patch):
    return b"I changed:\n\n- the rate\n\n```diff\n%b```\n\n- Run it.\n+ More.\n" % patch


# In the order in which they could happen to one patch.
MANGLINGS = {
    "counts high": lambda patch: recount(patch, 2, 2),
    "counts low": lambda patch: recount(patch, -1, -1),
    "new count low": lambda patch: recount(patch, 0, -2),
    "returns lost": lambda patch: patch.replace(b"\r\n", b"\n"),
    "blank context trimmed": lambda patch: re.sub(rb"(?m)^ $", b"", patch),
    "all lines trimmed": lambda patch: re.sub(rb"(?m)[ \t]+$", b"", patch),
    "leading blank line": lambda patch: b"\n" + patch,
    "trailing blank lines": lambda patch: patch + b"\n\n",
    "fenced": fenced,
    "prose": lambda patch: b"Here it is.\n\n%b\nThat is all:\n\n- one\n- two\n" % patch,
    "lines padded": lambda patch: patch.replace(b"\n", b"  \n"),
    "final newline lost": lambda patch: patch.rstrip(b"\n"),
    "stripped": lambda patch: patch.strip(),
    "text mode": lambda patch: patch.replace(b"\n", b"\r\n"),
    "unix2dos": lambda patch: re.sub(rb"\r?\n", b"\r\n", patch),
    "byte order mark": lambda patch: codecs.BOM_UTF8 + patch,
    "powershell": powershell,
}
