"""paraspark in Python. Arguments are the jobs' options, and a mistake raises `UserError`.

pandas and lists are worked on in this process, without Java, and give pandas with the same index.
A Spark DataFrame is worked on by its session, and gives Spark DataFrames.
"""
