"""Other authors' results on the last or the averaged iterate, and four statements that are false.

A statement is attributed to its authors only where its constants were read in their paper. A
source that starts with "after" marks a form that was taken from someone's restatement, or derived
afresh.
"""

MODULES = (
    "shamir_zhang",
    "orabona",
    "zamani_glineur",
    "linear_decay",
    "lacoste_julien",
    "rakhlin",
    "bottou",
    "cocoercivity",
    "nesterov",
    "heavy_ball",
    "adagrad_sum",
    "chung",
    "kingman",
    "spitzer",
    "adam_lemma",
    "clipping",
    "sign_sgd",
    "long_run_average",
)

ITERATES = "x_1 is the start, and x_T comes after T − 1 updates."
