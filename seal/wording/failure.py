"""How a command hands the cause and fix of its failure to the dashboard that started it."""

FAILURE_FILE_VARIABLE = "_SEAL_FAILURE_FILE"
