"""The figures by which a test chooses its method and its length.

Work is in nominal nanoseconds, which follow from sizes. No clock is read, so a seed repeats a test on any machine, and
nothing depends on where the observed table lies within its fibre.
"""

# How long a test runs unless the user gives the number of samples.
WORK = 3e10  # About half a minute of one core.
TARGET_ERROR = 0.005
DRAWS, TABLES = 19_999, 29_999  # Independent and correlated tables that keep any p-value well within that error.
FEWEST_TABLES = 199  # Fewer could not give a p-value below 1%.
REPLICATES, FEWEST_REPLICATES = 1999, 39  # Each costs a whole fit. The least p-value of 39 is 2.5%.
REFUSED_BOOTSTRAP = 20 * WORK  # A bootstrap whose fewest replicates take ten minutes must be asked for.
WORK_A_BATCH = 1e8  # A tenth of a second between looks at the limits.

# The deviance sees only repeated ballots, so it needs several for each possible one.
BALLOTS_A_CELL_FOR_DEVIANCE = 5

# Listing the cells of the facial set, and then the whole fibre.
MOST_CELLS = 45_000  # All the orderings of eight items.
MOST_ENTRIES = 20_000_000  # A listed fibre then takes a few hundred MB.
ENUMERATION_WORK = 2e10  # Spent on the statistic of the listed tables, it leaves the whole within WORK.
SEARCH_STEPS = 15_000_000  # A search that fails wastes about a tenth of a second.
FEW_DIMENSIONS, PATIENT_STEPS = 6, 500_000_000  # A fibre of low dimension is sized well, so its search may go on.
LARGEST_SEARCHED_MATRIX = 500_000  # Each step down the search reads the matrix, so more entries leave too few steps.

# The network of a two-way table.
NETWORK_MERGES = 400_000_000  # Partial sums that are carried over an edge and merged: some five seconds.
COUNTS_A_MERGE = 3  # To try a count for a cell is so much quicker.
LOOKUPS_A_MERGE = 6  # Where the two ends meet, the sums of one are only looked up, which is so much quicker.
NETWORK_TRIAL = 10_000_000  # From a layer of so many on, a forecast may end the attempt, which has cost little so far.
NETWORK_ENTRIES = 20_000_000  # So many edges, and so many partial sums at each end, take up to about 2 GB.
LISTED_TWO_WAY, TWO_WAY_STEPS = 10_000, 1_000_000  # So few tables are listed at once, with their whole law.
DRAWS_FOR_A_PLOT = 1999  # The network gives only the p-value, so its plot shows a sample.

# A Markov basis is computed unasked only where that is quick.
CELLS_FOR_A_BASIS, CELLS_FOR_A_COSTLY_BASIS = 400, 60
BASIS_WORK = 32_000_000  # In the units of `WorkAllowance`: about a second.

# A sweep of the counts takes time by the cell, and a sweep of the ballots by the ballot.
CELLS_FOR_COUNTS, BALLOTS_A_CELL_FOR_COUNTS = 5040, 4


def affordable(most: int, cost: float, work: float = WORK, fewest: int = FEWEST_TABLES) -> int:
    """Return how many tables to draw: one less than a round number, as the observed one counts too."""
    return max(min(most, int(work / cost) // 100 * 100 - 1), fewest)
