"""The constants that steer the completion. None of them changes its answer."""

# A kernel returns to Python, for limits and Ctrl-C, after so many steps of a few nanoseconds each.
WORK_A_CALL = 20_000_000
# Looking for a reducer costs about so many of those steps, before it reads its first block.
WORK_OF_A_SEARCH = 64
# Below so many pairs, or searches, starting threads costs more than they save.
PAIRS_FOR_THREADS = 1_000_000
SEARCHES_FOR_THREADS = 10_000

# A leader keeps so many rules of each length. Later ones strike too few partners to repay their cost.
MOST_RULES = 1024
# A search for one partner costs about as much as so many rules on a whole block.
RULES_A_PARTNER = 64

# The search for symmetries takes some milliseconds, which the sieve needs for about so many pairs.
PAIRS_FOR_SYMMETRY = 30_000_000
# So many vectors are enough to tell which column has the fewest pairs.
SAMPLE_SIZE = 1024
