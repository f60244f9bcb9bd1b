"""Whatever gives verdicts: built in, on a server (`remote`) or on this computer (`local`)."""
