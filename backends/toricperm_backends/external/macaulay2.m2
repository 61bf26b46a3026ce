-- The functions that macaulay2.py calls. A move is a list of {column, value}.
-- Gröbner bases of differences of monomials are the same over every field, so these use a small one.
smallField = ZZ/32003;

writeAnswer = (rows, columnCount) -> (
    out := openOut "answer";
    out << #rows << " " << columnCount << endl;
    for row in rows do out << demark(" ", apply(row, toString)) << endl;
    close out);

sideOf = (R, move, direction) -> 1_R * product for entry in move list (
    if direction * entry#1 > 0 then R_(entry#0)^(direction * entry#1) else continue);

binomialsOf = (R, moves) -> matrix(R, {apply(moves, move -> sideOf(R, move, 1) - sideOf(R, move, -1))});

writeMoves = M -> writeAnswer(
    for f in flatten entries M list (e := exponents f; e#0 - e#1), numgens ring M);

-- Swap the variable with the last, where a reverse lexicographic basis shows its powers.
saturateBy = (M, i) -> (
    R := ring M;
    swap := map(R, R, switch(i, -1, gens R));
    swap first divideByVariable(gens gb swap M, last gens R));

markovBasis = (n, moves, saturations) -> (
    R := smallField(monoid[Variables => n]);
    M := binomialsOf(R, {});
    for k to #moves - 1 do (
        M = M | binomialsOf(R, {moves#k});
        for i in saturations#k do (
            stdio << "vector " << k + 1 << " of " << #moves << ", variable " << i + 1 << endl << flush;
            M = saturateBy(M, i)));
    writeMoves mingens ideal M);

-- RevLex compares the first variable first. GRevLex is the order meant, and its weights here always tie.
reducedBasis = (n, moves, weights) -> (
    R := smallField(monoid[Variables => n,
        MonomialOrder => append(apply(weights, w -> Weights => w), GRevLex => sum weights)]);
    writeMoves gens gb binomialsOf(R, moves));

bettiNumbers = (grading, moves) -> (
    R := QQ(monoid[Variables => #grading, Degrees => grading]);
    numbers := betti res trim ideal binomialsOf(R, moves);
    writeAnswer(apply(pairs numbers, (key, count) -> {key#0, key#1#0, count}), 3));

-- A polynomial is a list of {exponents, coefficient}. The answer has a row for each term.
elimination = (n, k, polynomials) -> (
    R := QQ(monoid[Variables => n, MonomialOrder => select({k, n - k}, size -> size > 0)]);
    M := matrix(R, {apply(polynomials, f -> 0_R + sum(f, term -> term#1 * R_(term#0)))});
    kept := select(flatten entries gens gb M, f -> all(take(first exponents f, k), e -> e == 0));
    writeAnswer(flatten for i to #kept - 1 list for term in listForm kept#i list (
        c := term#1 / leadCoefficient kept#i;
        {i, numerator c, denominator c} | drop(term#0, k)), 3 + n - k));

-- An equation is its coefficients and then its right-hand side. The last variable makes all homogeneous, which is faster.
solutionCount = (p, n, moves, equations) -> (
    R := (ZZ/p)(monoid[Variables => n + 1]);
    linear := matrix(R, {apply(equations, e -> sum(n, j -> e#j * R_j) - e#n * R_n)});
    leads := ideal first divideByVariable(leadTerm gens gb (linear | binomialsOf(R, moves)), R_n);
    writeAnswer({{if dim leads > 1 then -1 else degree leads}}, 1));
