% The words in which facets.lp is written. Your own patterns may use them too. A search reads
% this file only to enforce such a constraint if it is not sound. U is a tuple of variables.
%
% In:   statements.lp, and plus/3 as in patterns.lp
% Out:  face(A,B,C,S,J)    3, 4 or 5 different variables outside the set S, in the experiment J
%       dep(X,Y,U,S,J)     dep, given U as well as S
%       indep(X,Y,U,S,J)   the same for indep
%       above(Z,U,S,J)     Z is an ancestor of a member of U or S
%       open(Z,U,S,J)      Z has a parent outside U and S
%       then(J,A,K)        the experiment K is J with A intervened on too
%       class(C)           all graphs are of the class C: dag, acyclic, sigma or d
% Run:  clingo encodings/{graph,intervention,connection,statements,notation}.lp \
%              examples/statements.lp

#defined plus/3.

class(dag) :- model(dag).
class(acyclic) :- model(acyclic; dag).
% Without cycles, the two separations agree.
class(sigma; d) :- class(acyclic).
class(sigma) :- separation(sigma).
class(d) :- not separation(sigma).

_set(()).
_set(S) :- tested(_,_,S,_).
_set(S) :- plus(S,_,_).
_outside(A,S) :- variable(A), _set(S), not member(A,S).

_tuple(()).
_tuple((A,)) :- variable(A).
_tuple((A,B)) :- variable(A), variable(B), A != B.
_tuple((A,B,C)) :- _tuple((A,B)), variable(C), C != A, C != B.
_tuple((A,B,C,D)) :- _tuple((A,B,C)), variable(D), D != A, D != B, D != C.
_among(A,(A,)) :- _tuple((A,)).
_among((A; B),(A,B)) :- _tuple((A,B)).
_among((A; B; C),(A,B,C)) :- _tuple((A,B,C)).
_among((A; B; C; D),(A,B,C,D)) :- _tuple((A,B,C,D)).

face(A,B,C,S,J) :- _tuple((A,B,C)), _outside(A,S), _outside(B,S), _outside(C,S), experiment(J).
face(A,B,C,D,S,J) :- face(A,B,C,S,J), _tuple((A,B,C,D)), _outside(D,S).
face(A,B,C,D,E,S,J) :- face(A,B,C,D,S,J), _outside(E,S), not _among(E,(A,B,C,D)).

_union((),S,S) :- _set(S).
_union((A,),S,T) :- plus(S,A,T).
_union((A,B),S,T) :- _union((A,),S,R), plus(R,B,T).
_union((A,B,C),S,T) :- _union((A,B),S,R), plus(R,C,T).

dep(X,Y,U,S,J) :- _union(U,S,T), dep(X,Y,T,J).
indep(X,Y,U,S,J) :- _union(U,S,T), indep(X,Y,T,J).

above(Z,U,S,J) :- _tuple(U), _set(S), reaches(Z,Y,J), _among(Y,U).
above(Z,U,S,J) :- _tuple(U), _set(S), reaches(Z,Y,J), member(Y,S).
open(Z,U,S,J) :- _tuple(U), arrow(Y,Z,J), _outside(Y,S), not _among(Y,U).

then(J,A,K) :- experiment(J), experiment(K), member(A,K), not member(A,J),
               member(X,K) : member(X,J); member(X,J) : member(X,K), X != A.
