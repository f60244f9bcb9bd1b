"""Whatever gives verdicts: built in, on a server (`remote`) or on this computer (`local`).

Each is a `base.Judge`, is run by `runner.run_judge`, and is listed and withdrawn as a run.
"""
