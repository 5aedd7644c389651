% Is Z an instrument for the total effect of X on Y, given the set S? It is when
%   1. neither Z nor S holds a descendant of a variable that passes the effect on,
%   2. Z is connected to X given S, and
%   3. Z is separated from Y given S, once the edges by which X sets out towards Y are cut.
% Those are the conditional instruments of Henckel, Buttenschoen and Maathuis (2024). In a linear
% model they give the effect even where it feeds back on X. To add a criterion, add a rule for
% instrument/4 that names proposal(X,Y,S) in its body.
%
% In:   adjustment.lp
% Out:  instrument(Z,X,Y,S)  for each proposal; under S = any, for the freely chosen set
% Run:  echo 'effect("A","B"). proposal("A","B",()). #show instrument/4.' |
%       clingo encodings/{graph,intervention,adjustment,instruments}.lp examples/statements.lp -

#defined proposal/3.
#defined edge/2.
#defined arc/3.
#defined leads/3.
#defined adjusts/4.
#defined off_limits/3.

% uncut(W,Z,X,Y,S): W --> Z is not the first step of X --> Z --> ... --> Y.
uncut(W,Z,X,Y,S) :- proposal(X,Y,S), edge(W,Z), W != X.
uncut(X,Z,X,Y,S) :- proposal(X,Y,S), edge(X,Z), not leads(Z,X,Y).

% departs(Z,M,V,X,Y,S): an open walk from V, which is X or Y, can go on from Z by an edge whose
% mark at Z is M. Just the colliders are in S.
departs(X,(head;tail),X,X,Y,S) :- proposal(X,Y,S).
departs(Y,(head;tail),Y,X,Y,S) :- proposal(X,Y,S).
departs(Z,tail,V,X,Y,S) :- proposal(X,Y,S), arrives(Z,_,V,X,Y,S), not adjusts(Z,X,Y,S).
departs(Z,head,V,X,Y,S) :- proposal(X,Y,S), arrives(Z,tail,V,X,Y,S), not adjusts(Z,X,Y,S).
departs(Z,head,V,X,Y,S) :- proposal(X,Y,S), arrives(Z,head,V,X,Y,S), adjusts(Z,X,Y,S).

% V ... W --> Z;   V ... W <-> Z;   V ... W <-- Z
arrives(Z,head,V,X,Y,S) :- proposal(X,Y,S), departs(W,tail,V,X,Y,S), uncut(W,Z,X,Y,S).
arrives(Z,head,V,X,Y,S) :- proposal(X,Y,S), departs(W,head,V,X,Y,S), arc(W,Z,()).
arrives(Z,tail,V,X,Y,S) :- proposal(X,Y,S), departs(W,head,V,X,Y,S), uncut(Z,W,X,Y,S).

spoilt(X,Y,S) :- proposal(X,Y,S), adjusts(Z,X,Y,S), off_limits(Z,X,Y).

% Z ... X, but not Z ... Y
instrument(Z,X,Y,S) :- proposal(X,Y,S), departs(Z,tail,X,X,Y,S), not departs(Z,tail,Y,X,Y,S),
                       not off_limits(Z,X,Y), not spoilt(X,Y,S), Z != X.
