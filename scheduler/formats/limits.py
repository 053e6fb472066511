"""How much a file may ask of a reader. The model's own bounds are in `scheduler.model.limits`."""

from scheduler.model.limits import MAX_JOBS, settable

MAX_BYTES = settable("RACKCAST_MAX_UNPACKED_MB", 1024) << 20  # Of one file, and of all that one read unpacks.
MAX_RATIO = 200  # Unpacked over packed size; real logs stay under 60.
FREE_BYTES = 32 << 20  # So much may be unpacked whatever the ratio.
MAX_LINES = 4 * MAX_JOBS  # sacct has a row for each step of a job.
MAX_MEMBERS = 100_000  # Files in a zip or a tar.
MAX_WRAPPINGS = 2  # A gzip in a zip or a tar.gz, but no deeper.
# Of XML elements, of a site's tree and of a dependency. Much more would overrun Python's stack.
MAX_DEPTH = settable("RACKCAST_MAX_DEPTH", 64, most=128)
MAX_RESOURCES = 200_000  # Elements of a site once its templates are filled in, before `count`.
MAX_CONF_LINES = 2000
MAX_CONF_LINE = 500  # Characters in an option; the parser takes quadratic time over a line.
MAX_RATES = 1_000_000  # Rows of a tariff.
MAX_COPIES = 2_000_000  # Elements that a QCG job's defaults and templates add to its tasks.
MAX_CHOICES = 100  # Values and ranges of one QCG parameter.
MAX_LISTED_HOSTS = 5_000_000  # Names that all the host lists of one file expand to.
MAX_PATCHED_BYTES = 32 << 20  # Of XML that an edit is made in; its tree takes 30 times as much memory.
HEAD_CHARACTERS = 1 << 18  # A format must be recognisable from so much.
MAX_SHEETS = 200  # Of a workbook.
MAX_COLUMNS = 2000  # Of Parquet or JSON rows.
