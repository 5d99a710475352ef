"""The same questions, put to other tools as their users would. None of this imports the engines.

Each function takes a job's arguments, does what is not to be timed, and returns what is.
"""
