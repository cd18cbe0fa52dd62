"""The command line: one file for each verb. A verb imports what it needs only when it runs."""
