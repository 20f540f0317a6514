"""The Work tab's left column: the inbox, the runs, the queue and the finished runs."""
