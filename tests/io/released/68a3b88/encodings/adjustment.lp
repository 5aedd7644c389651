% Does adjusting for the set S give the total effect of X on Y? It does when
%   1. S holds no descendant of a variable that passes the effect on, and
%   2. S blocks every walk from X to Y that does not set out along a causal path.
% That is the adjustment criterion (Shpitser, VanderWeele and Robins 2010). With feedback, a walk
% is blocked as in connection.lp, by d- or sigma-separation.
%
% In:   intervention.lp
%       effect(X,Y)          ask about the effect of X on Y
%       proposal(X,Y,S)      ask about the set S, which holds neither X nor Y
%       selected(Z)          the rows were chosen by Z, so every set holds it
% Out:  valid(X,Y,S)         for each proposal
%       valid(X,Y,ancestors) some set is valid
%       valid(X,Y,any)       the freely chosen set adjusts(_,X,Y,any) is valid
%       off_limits(Z,X,Y)    Z breaks the first condition; X itself does if its effect feeds back
% Run:  echo 'effect("A","B"). #show valid/3.' |
%       clingo encodings/{graph,intervention,adjustment}.lp examples/statements.lp -
%
% Every rule names effect or proposal, so that sets can be grounded one at a time.

#defined effect/2.
#defined variable/1.
#defined member/2.
#defined selected/1.
#defined edge/2.
#defined ancestor/2.
#defined arc/3.

proposal(X,Y,(ancestors;any)) :- effect(X,Y).

% Z --> ... --> Y, not through X
leads(Y,X,Y) :- effect(X,Y).
leads(Z,X,Y) :- effect(X,Y), edge(Z,W), leads(W,X,Y), Z != X.

% X --> Z --> ... --> Y, and all that follows from Z
off_limits(Z,X,Y) :- effect(X,Y), edge(X,Z), leads(Z,X,Y).
off_limits(Z,X,Y) :- effect(X,Y), off_limits(W,X,Y), edge(W,Z).

% If any set is valid, then so are all the ancestors of X and Y that are not off limits.
adjusts(Z,X,Y,ancestors) :- effect(X,Y), ancestor(Z,(X;Y)), not off_limits(Z,X,Y), Z != X, Z != Y.
{ adjusts(Z,X,Y,any) } :- effect(X,Y), variable(Z), Z != X, Z != Y.
adjusts(Z,X,Y,S) :- proposal(X,Y,S), member(Z,S).

adjusts(Z,X,Y,S) :- proposal(X,Y,S), selected(Z).
adjusts(Z,X,Y,ancestors) :- effect(X,Y), selected(W), ancestor(Z,W), not off_limits(Z,X,Y),
                            Z != X, Z != Y.

% enters(Z,M,X,Y,S): an open walk from X arrives at Z by an edge whose mark at Z is M.
% X --> Z, off the causal paths;   X <-> Z;   X <-- Z
enters(Z,head,X,Y,S) :- proposal(X,Y,S), edge(X,Z), not leads(Z,X,Y).
enters(Z,head,X,Y,S) :- proposal(X,Y,S), arc(X,Z,()).
enters(Z,tail,X,Y,S) :- proposal(X,Y,S), edge(Z,X).

% leaves(Z,M,X,Y,S): it can go on by an edge whose mark at Z is M. Just the colliders are in S.
leaves(Z,tail,X,Y,S) :- proposal(X,Y,S), enters(Z,_,X,Y,S), not adjusts(Z,X,Y,S).
leaves(Z,head,X,Y,S) :- proposal(X,Y,S), enters(Z,tail,X,Y,S), not adjusts(Z,X,Y,S).
leaves(Z,head,X,Y,S) :- proposal(X,Y,S), enters(Z,head,X,Y,S), adjusts(Z,X,Y,S).

% X ... W --> Z;   X ... W <-> Z;   X ... W <-- Z
enters(Z,head,X,Y,S) :- proposal(X,Y,S), leaves(W,tail,X,Y,S), edge(W,Z), Z != X.
enters(Z,head,X,Y,S) :- proposal(X,Y,S), leaves(W,head,X,Y,S), arc(W,Z,()), Z != X.
enters(Z,tail,X,Y,S) :- proposal(X,Y,S), leaves(W,head,X,Y,S), edge(Z,W), Z != X.

biased(X,Y,S) :- proposal(X,Y,S), adjusts(Z,X,Y,S), off_limits(Z,X,Y).
biased(X,Y,S) :- proposal(X,Y,S), enters(Y,_,X,Y,S).
valid(X,Y,S) :- proposal(X,Y,S), not biased(X,Y,S).
