% What the tests say, and where the graph overrules them.
%
% In:   connection.lp
%       dependent(X,Y,S,J,W)     X and Y are dependent given S in the experiment J,
%       independent(X,Y,S,J,W)   or independent; W is a weight in thousandths, or hard
% Out:  violated(X,Y,S,J,W)      the graph says the opposite
%       dep(X,Y,S,J)             the graph connects a pair that a statement is about (both orders),
%       indep(X,Y,S,J)           or separates it
% Run:  clingo encodings/{graph,intervention,connection,statements}.lp examples/statements.lp

#defined dependent/5.
#defined independent/5.

tested(X,Y,S,J) :- dependent(X,Y,S,J,_).
tested(X,Y,S,J) :- independent(X,Y,S,J,_).
query(X,Y,S,J) :- tested(X,Y,S,J).

violated(X,Y,S,J,W) :- dependent(X,Y,S,J,W), not connected(X,Y,S,J).
violated(X,Y,S,J,W) :- independent(X,Y,S,J,W), connected(X,Y,S,J).

% "not connected" would also hold of a pair that no query asks about; indep does not.
dep(X,Y,S,J; Y,X,S,J) :- tested(X,Y,S,J), connected(X,Y,S,J).
indep(X,Y,S,J; Y,X,S,J) :- tested(X,Y,S,J), not connected(X,Y,S,J).
