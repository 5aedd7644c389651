% Violate no hard statement, and the least total weight of the others.
%
% In:   statements.lp
%       unavoidable(W)   what every graph pays because statements contradict each other
% Run:  clingo encodings/{graph,intervention,connection,statements,objective}.lp \
%              examples/statements.lp

#defined unavoidable/1.

:- violated(_,_,_,_,hard).

:~ violated(X,Y,S,J,W), W != hard. [W,X,Y,S,J]
:~ unavoidable(W). [W]
