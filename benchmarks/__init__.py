"""`make bench`: whole commands and pages, timed as a user meets them."""
