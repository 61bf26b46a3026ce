"""The constants that steer the engine. They decide how long a run takes, and never which basis it returns.

Work is counted in the units of `WorkAllowance`: one test of a monomial against a block of 512 leading terms.
"""

# How much a kernel does before it returns to Python, where limits and Ctrl-C are seen: a few hundredths of a second.
BUCHBERGER_WORK_A_CALL = 500_000
REDUCTION_WORK_A_CALL = 2_000_000
COMPONENT_WORK_A_CALL = 3_000_000
RESIDUES_A_CALL = 4_000_000
TABLE_ENTRIES_A_CALL = 2_000_000
TABLE_LOOKUPS_A_CALL = 20_000_000
ORBIT_IMAGES_A_CALL = 500_000
REHASHED_A_CALL = 4_000_000
# Rows written by one call, which bounds the buffers.
NORMAL_FORMS_A_CALL = 20_000
FIBRES_A_CALL = 50_000

# Buchberger's algorithm.
# Threads take about a millisecond to start, so one works alone for that long, and again while the basis is small.
WORK_ALONE, BINOMIALS_ALONE = 20_000, 2000
# Reductions run through this many buckets of degree before new pairs are formed, so that the index is still meanwhile.
BUCKETS_A_TURN = 5
# A worker forms pairs for so many binomials, and holds so many pairs, before it takes the lock again.
BINOMIALS_A_JOB, PAIRS_HELD = 16, 512
# A new leading term below this share of the highest degree may spare much of the waiting work, so its pairs go first.
DEGREE_FALL = 0.95
# An idle worker watches the queue for this many turns before it takes the lock again.
IDLE_SPINS = 4000
# The first leads are low in degree and do most of the reducing, so they stay in front. These are whole blocks.
UNGROUPED_HEAD = 2048
# Later ones are sorted into blocks once so many have come, together with the runs that are not so many times longer.
LEADS_A_GROUPING, RUN_GROWTH = 8192, 3
# So many leads choose the slice that splits a run. It is at most a block.
LEADS_SAMPLED = 128

# Project-and-lift.
# The old grading puts multiples after what they are multiples of; a share of the new one finds minimal moves first.
SHARE_OF_NEW_GRADING = 0.3
# Evening out a grading pays only for a lift with many moves, and a few Newton steps do most of it.
MOVES_A_NEWTON_STEP, MOST_NEWTON_STEPS = 40, 3
# LLL cannot be interrupted, and its time grows steeply with the number of vectors.
VECTORS_AN_LLL = 250
# In the first lift, Buchberger's work is about this much times 2^columns, and that of the residues is their number.
ORDER_A_DOUBLING = 200
# The residues times the columns: beyond this, the table of residues takes more than a few seconds.
MOST_RESIDUE_WORK = 2 * 10**8
# So many steps through the table of residues cost about one unit of work.
RESIDUES_A_UNIT = 8
# The last lift lists the cubic monomials if they are at most so many for each pair of quadrics that this spares.
CUBICS_A_PAIR = 6
# With fewer columns there is little to spare, and with more tests than this the list takes too much memory.
NARROWEST_FOR_QUADRICS, MOST_CUBIC_TESTS = 24, 2 * 10**8

# Other chains of faces.
# A chain looks bad if a lift has this many binomials, and so many for each that it needs as a generator.
BINOMIALS_BEFORE_RIVALS, WASTEFUL = 4096, 8
# Each rival then gets a share of the work. Few are much better, so the shares are small, and smaller for later ones.
RIVAL_SHARES = 1 / 4, 1 / 8, 1 / 16
# A matrix with so many columns for each value of their leverage counts as symmetric, and gets no rivals.
COLUMNS_A_KIND = 4

# The choice of a route.
# A certificate trusts no variable, and costs several times the last lift. Only a long tail of lifts outweighs that.
LIFTS_A_CERTIFICATE = 24
# Until the lifts have stored this many binomials, the whole run may cost less than a search for symmetries.
BINOMIALS_BEFORE_CHOOSING = 4000
# The search for symmetries holds dense square matrices, which take 6 GB at this width.
WIDEST_SYMMETRIC = 12_000
# With more orbits of columns, too many of them need a certificate.
MOST_ORBITS = 20
# The symmetric route starts from the moves of the highest degree, up to 8, that so many look-ups in the table give.
SEED_LOOKUPS, HIGHEST_SEED_DEGREE = 10**7, 8

# Up to a degree.
# A table of fewer fibres is quick. For one of more, the lifts are tried first, with a binomial for so many fibres.
QUICK_TABLE, FIBRES_A_BINOMIAL = 10**6, 1000
# A table of more fibres, or of longer monomials, would not fit in memory.
LARGEST_TABLE, LONGEST_MONOMIAL = 3 * 10**8, 32
# A thread is worth starting for so many look-ups in the table, or for the components of so many fibres.
LOOKUPS_A_THREAD, FIBRES_A_THREAD, TESTED_FIBRES_A_THREAD = 200_000, 1000, 100
# Each thread makes so many calls in a round, after which a checkpoint can be written.
CALLS_A_ROUND = 16

# Components of fibres.
# Beyond this many points, normal forms find a fibre's components sooner than a search does.
POINTS_WORTH_LISTING = 1024
# Listing gives way once it costs more than another way would: so much work for each move, and so much to set up.
# With a table of the semigroup, a move takes a few look-ups for each column.
WORK_A_COLUMN_BY_TABLE, SETUP_OF_A_TABLE = 0.5, 4000
# With the lifts, each of those takes a normal form for each row, and the lifts must be made again.
WORK_AN_ENTRY_BY_LIFTS, SETUP_A_MOVE, SETUP_OF_LIFTS = 8, 50, 20_000
# Normal forms are quick, but their Gröbner basis may be huge. They wait for a fibre with too many points.
WORK_BY_NORMAL_FORMS = 50
# The lifts are given up if one has so many binomials for each move, and so many more: the moves may be truncated.
BINOMIALS_A_MOVE, BINOMIALS_ANYWAY = 40, 40_000
# A table of the semigroup is quicker than lifts up to so many words for each side of a move, and so many more.
TABLE_WORDS_A_SIDE, TABLE_WORDS_ANYWAY, MOST_TABLE_ROWS = 200, 100_000, 8
# The tests for one fibre cannot be interrupted, so they are given up after a few seconds' work.
MOST_MEMBERSHIP_WORK = 10**8
# A stopped run should end soon. It spends about a second on dropping moves that others generate, so many at a time.
PRUNING_WORK, MOVES_PRUNED_AT_ONCE, POINTS_FOR_PRUNING = 30_000_000, 4000, 256

# Symmetries.
# Columns that differ by less than the rounding look alike, and trying every permutation of them would never end.
MOST_DEAD_ENDS = 200
# Orbits of moves are listed up to this size in all. Larger ones come from large stabilisers, which a search finds.
LISTED_A_MOVE, LISTED_ANYWAY = 8, 200_000
