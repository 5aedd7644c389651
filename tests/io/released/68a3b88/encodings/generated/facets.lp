% Weighted patterns, which drive the lower bound: sides of the convex hulls of the face tables.
% benchmarks/find_facets.py writes them.
% Like those of patterns.lp they rule out no graph. Each is checked against its table and becomes a
% cut, so none is grounded. Removing one weakens the bound and never changes the answer.
%
% A sum reads "these cannot all hold, or nearly all": the first number of an element is its weight,
% and the second only keeps the elements apart.
%
% In:   notation.lp
% Run:  clingo encodings/{graph,intervention,connection,statements,objective}.lp \
%              encodings/{notation,generated/facets}.lp examples/statements.lp

% --- 3 variables ---

:- face(A,B,C,S,J), 5 < #sum {
   2,1: dep(A,B,(),S,J); 1,2: indep(A,B,(C,),S,J); 1,3: indep(A,C,(),S,J);
   2,4: dep(A,C,(B,),S,J); 1,5: indep(B,C,(),S,J); 1,6: indep(B,C,(A,),S,J) }.
:- face(A,B,C,S,J), 3 < #sum {
   1,1: dep(A,B,(),S,J); 1,2: indep(A,B,(C,),S,J); 1,3: indep(A,C,(),S,J);
   1,4: dep(A,C,(B,),S,J); 1,5: indep(B,C,(A,),S,J) }.
:- face(A,B,C,S,J), 3 < #sum {
   1,1: indep(A,B,(),S,J); 1,2: indep(A,C,(),S,J); 1,3: dep(A,C,(B,),S,J);
   1,4: dep(B,C,(),S,J); 1,5: indep(B,C,(A,),S,J) }.
:- face(A,B,C,S,J), 5 < #sum {
   1,1: indep(A,B,(),S,J); 1,2: indep(A,B,(C,),S,J); 1,3: indep(A,C,(),S,J);
   2,4: dep(A,C,(B,),S,J); 1,5: indep(B,C,(),S,J); 2,6: dep(B,C,(A,),S,J) }.
:- face(A,B,C,S,J), 3 < #sum {
   1,1: dep(A,B,(),S,J); 1,2: indep(A,B,(C,),S,J); 1,3: indep(A,C,(B,),S,J);
   1,4: dep(B,C,(),S,J); 1,5: indep(B,C,(A,),S,J) }.
:- face(A,B,C,S,J), 3 < #sum {
   1,1: indep(A,B,(),S,J); 1,2: dep(A,B,(C,),S,J); 1,3: indep(A,C,(B,),S,J);
   1,4: indep(B,C,(),S,J); 1,5: dep(B,C,(A,),S,J) }.
:- face(A,B,C,S,J), 5 < #sum {
   2,1: dep(A,B,(),S,J); 1,2: indep(A,B,(C,),S,J); 1,3: indep(A,C,(),S,J);
   1,4: indep(A,C,(B,),S,J); 2,5: dep(B,C,(),S,J); 1,6: indep(B,C,(A,),S,J) }.

% --- 3 variables, with ancestry ---

:- face(A,B,C,S,J), 2 < #sum {
   1,1: above(B,(),S,J); 1,2: not above(B,(A,),S,J); 1,3: not above(B,(C,),S,J);
   1,4: above(B,(A,C),S,J) }.
:- face(A,B,C,S,J),
   above(B,(A,),S,J), not above(B,(A,C),S,J).
:- face(A,B,C,S,J),
   indep(A,B,(),S,J), dep(A,B,(C,),S,J), above(C,(A,B),S,J).
:- face(A,B,C,S,J),
   dep(B,C,(),S,J), indep(B,C,(A,),S,J), not above(A,(B,C),S,J).
:- face(A,B,C,S,J),
   indep(A,B,(C,),S,J), dep(A,C,(),S,J), dep(B,C,(A,),S,J),
   not above(C,(A,B),S,J).
:- face(A,B,C,S,J),
   indep(A,B,(),S,J), not above(B,(),S,J), above(B,(A,),S,J).
:- face(A,B,C,S,J),
   dep(A,B,(),S,J), indep(A,C,(),S,J), dep(B,C,(A,),S,J),
   above(B,(A,C),S,J).
:- face(A,B,C,S,J), 6 < #sum {
   2,1: dep(A,B,(),S,J); 1,2: indep(A,B,(C,),S,J); 1,3: indep(A,C,(),S,J);
   2,4: dep(A,C,(B,),S,J); 1,5: indep(B,C,(),S,J); 1,6: indep(B,C,(A,),S,J);
   1,7: not above(B,(A,),S,J); 1,8: above(B,(A,C),S,J) }.
:- face(A,B,C,S,J), class(acyclic),
   not above(A,(C,),S,J), above(A,(B,C),S,J), above(B,(A,C),S,J).
:- face(A,B,C,S,J),
   indep(B,C,(A,),S,J), not above(C,(A,),S,J), above(C,(A,B),S,J).
:- face(A,B,C,S,J),
   not above(A,(B,),S,J), above(A,(B,C),S,J), above(C,(B,),S,J).
:- face(A,B,C,S,J), 6 < #sum {
   1,1: indep(A,B,(C,),S,J); 1,2: indep(A,C,(B,),S,J); 1,3: dep(B,C,(),S,J);
   1,4: not above(A,(),S,J); 1,5: not above(A,(B,),S,J); 1,6: not above(A,(C,),S,J);
   3,7: above(A,(B,C),S,J) }.
:- face(A,B,C,S,J), class(acyclic), 3 < #sum {
   1,1: indep(A,C,(),S,J); 1,2: not above(A,(),S,J); 1,3: above(A,(C,),S,J);
   1,4: not above(C,(),S,J); 1,5: above(C,(A,),S,J) }.
:- face(A,B,C,S,J), 4 < #sum {
   1,1: dep(A,C,(),S,J); 1,2: indep(B,C,(A,),S,J); 1,3: not above(B,(A,),S,J);
   1,4: not above(B,(C,),S,J); 2,5: above(B,(A,C),S,J) }.
:- face(A,B,C,S,J),
   not above(A,(),S,J), above(A,(B,),S,J), above(B,(),S,J).
:- face(A,B,C,S,J), 6 < #sum {
   1,1: dep(A,B,(C,),S,J); 1,2: indep(A,C,(),S,J); 1,3: dep(B,C,(),S,J);
   1,4: not above(A,(),S,J); 1,5: above(A,(B,),S,J); 1,6: above(A,(C,),S,J);
   1,7: not above(A,(B,C),S,J); 1,8: above(B,(),S,J); 1,9: not above(B,(C,),S,J);
   1,10: above(B,(A,C),S,J) }.
:- face(A,B,C,S,J), 4 < #sum {
   1,1: dep(A,B,(),S,J); 1,2: indep(A,B,(C,),S,J); 1,3: indep(A,C,(),S,J);
   1,4: dep(A,C,(B,),S,J); 1,5: indep(B,C,(A,),S,J); 1,6: not above(B,(A,),S,J);
   1,7: above(B,(A,C),S,J) }.
:- face(A,B,C,S,J), class(acyclic),
   above(A,(C,),S,J), not above(C,(),S,J), above(C,(A,),S,J).
:- face(A,B,C,S,J), 3 < #sum {
   1,1: indep(A,B,(),S,J); 1,2: dep(A,B,(C,),S,J); 1,3: indep(A,C,(),S,J);
   1,4: not above(C,(),S,J); 1,5: above(C,(A,),S,J) }.
:- face(A,B,C,S,J), 4 < #sum {
   1,1: dep(A,B,(),S,J); 1,2: indep(B,C,(),S,J); 1,3: not above(A,(B,),S,J);
   1,4: above(A,(B,C),S,J); 1,5: not above(C,(),S,J); 1,6: above(C,(B,),S,J) }.
:- face(A,B,C,S,J), 4 < #sum {
   1,1: indep(A,B,(),S,J); 1,2: dep(A,B,(C,),S,J); 1,3: indep(A,C,(),S,J);
   1,4: not above(B,(),S,J); 1,5: above(B,(A,),S,J); 1,6: above(B,(C,),S,J);
   1,7: not above(B,(A,C),S,J) }.
:- face(A,B,C,S,J), 4 < #sum {
   1,1: above(A,(),S,J); 1,2: not above(A,(B,),S,J); 1,3: above(A,(B,C),S,J);
   1,4: not above(C,(),S,J); 1,5: above(C,(A,),S,J); 1,6: above(C,(B,),S,J);
   1,7: not above(C,(A,B),S,J) }.
:- face(A,B,C,S,J), class(acyclic), 5 < #sum {
   1,1: dep(A,B,(C,),S,J); 1,2: indep(A,C,(),S,J); 1,3: indep(A,C,(B,),S,J);
   1,4: dep(B,C,(),S,J); 1,5: not above(A,(B,),S,J); 1,6: above(A,(B,C),S,J);
   1,7: not above(C,(B,),S,J); 1,8: above(C,(A,B),S,J) }.
:- face(A,B,C,S,J), 4 < #sum {
   1,1: dep(A,C,(),S,J); 1,2: indep(B,C,(A,),S,J); 1,3: not above(B,(C,),S,J);
   1,4: above(B,(A,C),S,J); 1,5: not above(C,(A,),S,J); 1,6: above(C,(A,B),S,J) }.
:- face(A,B,C,S,J), 5 < #sum {
   1,1: dep(A,C,(),S,J); 1,2: indep(A,C,(B,),S,J); 1,3: not above(A,(),S,J);
   1,4: not above(A,(B,),S,J); 2,5: above(A,(B,C),S,J); 1,6: above(C,(B,),S,J) }.
:- face(A,B,C,S,J), class(acyclic), 5 < #sum {
   1,1: indep(A,B,(),S,J); 1,2: dep(A,C,(),S,J); 1,3: dep(B,C,(),S,J);
   1,4: not above(B,(),S,J); 1,5: above(B,(A,),S,J); 1,6: above(B,(C,),S,J);
   1,7: not above(B,(A,C),S,J); 1,8: above(C,(B,),S,J) }.
:- face(A,B,C,S,J), class(acyclic), 6 < #sum {
   1,1: dep(A,B,(C,),S,J); 1,2: indep(A,C,(),S,J); 2,3: dep(A,C,(B,),S,J);
   1,4: indep(B,C,(),S,J); 1,5: indep(B,C,(A,),S,J); 1,6: above(A,(B,),S,J);
   1,7: not above(A,(B,C),S,J); 1,8: not above(B,(),S,J); 1,9: above(B,(C,),S,J) }.
:- face(A,B,C,S,J), 5 < #sum {
   1,1: indep(A,B,(),S,J); 1,2: dep(A,B,(C,),S,J); 1,3: not above(B,(),S,J);
   1,4: above(B,(A,),S,J); 1,5: above(B,(C,),S,J); 1,6: not above(B,(A,C),S,J);
   1,7: above(C,(),S,J); 1,8: not above(C,(A,),S,J); 1,9: above(C,(A,B),S,J) }.
:- face(A,B,C,S,J), 4 < #sum {
   1,1: dep(A,B,(),S,J); 1,2: indep(A,C,(),S,J); 1,3: dep(A,C,(B,),S,J);
   1,4: indep(B,C,(),S,J); 1,5: not above(A,(),S,J); 1,6: above(A,(C,),S,J) }.
:- face(A,B,C,S,J), class(acyclic), 4 < #sum {
   1,1: indep(A,C,(),S,J); 1,2: dep(A,C,(B,),S,J); 1,3: not above(A,(),S,J);
   1,4: above(A,(B,),S,J); 1,5: above(A,(C,),S,J); 1,6: not above(A,(B,C),S,J);
   1,7: above(B,(A,),S,J) }.
:- face(A,B,C,S,J), class(acyclic), 3 < #sum {
   1,1: indep(A,B,(C,),S,J); 1,2: not above(A,(C,),S,J); 1,3: above(A,(B,C),S,J);
   1,4: not above(B,(C,),S,J); 1,5: above(B,(A,C),S,J) }.
:- face(A,B,C,S,J), class(acyclic), 5 < #sum {
   1,1: dep(A,C,(),S,J); 1,2: indep(B,C,(A,),S,J); 1,3: above(A,(B,),S,J);
   1,4: not above(A,(B,C),S,J); 1,5: not above(B,(),S,J); 1,6: above(B,(A,C),S,J);
   1,7: not above(C,(A,),S,J); 1,8: above(C,(A,B),S,J) }.
:- face(A,B,C,S,J), class(acyclic), 5 < #sum {
   1,1: indep(A,C,(),S,J); 1,2: dep(B,C,(A,),S,J); 1,3: not above(A,(),S,J);
   1,4: above(A,(B,),S,J); 1,5: above(A,(C,),S,J); 1,6: not above(A,(B,C),S,J);
   1,7: not above(B,(),S,J); 1,8: above(B,(A,),S,J) }.
:- face(A,B,C,S,J), class(acyclic), 5 < #sum {
   1,1: indep(A,C,(B,),S,J); 1,2: dep(B,C,(A,),S,J); 1,3: not above(A,(B,),S,J);
   1,4: not above(A,(C,),S,J); 2,5: above(A,(B,C),S,J); 1,6: not above(C,(B,),S,J);
   1,7: above(C,(A,B),S,J) }.
:- face(A,B,C,S,J), class(acyclic), 6 < #sum {
   1,1: dep(A,C,(),S,J); 1,2: indep(A,C,(B,),S,J); 1,3: not above(A,(),S,J);
   1,4: above(A,(C,),S,J); 1,5: not above(B,(),S,J); 1,6: above(B,(A,),S,J);
   1,7: above(B,(C,),S,J); 2,8: not above(B,(A,C),S,J); 1,9: above(C,(A,),S,J) }.
:- face(A,B,C,S,J), class(acyclic), 5 < #sum {
   1,1: dep(A,C,(),S,J); 1,2: indep(A,C,(B,),S,J); 1,3: not above(A,(B,),S,J);
   1,4: not above(A,(C,),S,J); 2,5: above(A,(B,C),S,J); 1,6: not above(C,(B,),S,J);
   1,7: above(C,(A,B),S,J) }.

% --- 3 variables, before and after one more intervention ---

:- face(A,B,C,S,J), then(J,A,K),
   indep(B,C,(A,),S,J), dep(B,C,(A,),S,K).
:- face(A,B,C,S,J), then(J,A,K),
   not above(A,(C,),S,J), dep(A,C,(),S,K).
:- face(A,B,C,S,J), then(J,A,K),
   indep(B,C,(),S,J), dep(B,C,(),S,K).
:- face(A,B,C,S,J), then(J,A,K), 3 < #sum {
   1,1: dep(B,C,(),S,J); 2,2: not above(A,(B,C),S,J); 1,3: dep(A,B,(C,),S,K);
   1,4: dep(A,C,(B,),S,K); 1,5: indep(B,C,(),S,K) }.
:- face(A,B,C,S,J), then(J,A,K),
   dep(A,C,(),S,K), not above(A,(C,),S,K).
:- face(A,B,C,S,J), then(J,A,K),
   indep(A,B,(),S,J), dep(A,B,(),S,K).
:- face(A,B,C,S,J), then(J,A,K), 2 < #sum {
   1,1: dep(A,B,(C,),S,K); 1,2: dep(A,C,(),S,K); 1,3: indep(B,C,(),S,K);
   1,4: not above(A,(B,C),S,K) }.
:- face(A,B,C,S,J), then(J,A,K), 3 < #sum {
   1,1: dep(B,C,(),S,J); 1,2: dep(A,B,(),S,K); 1,3: dep(A,C,(B,),S,K);
   1,4: indep(B,C,(),S,K); 2,5: not above(A,(B,C),S,K) }.
:- face(A,B,C,S,J), then(J,A,K), 2 < #sum {
   1,1: not above(B,(A,),S,J); 1,2: above(B,(A,C),S,J); 1,3: above(B,(A,),S,K);
   1,4: not above(B,(C,),S,K) }.
:- face(A,B,C,S,J), then(J,A,K),
   indep(B,C,(),S,K), dep(B,C,(A,),S,K).
:- face(A,B,C,S,J), then(J,A,K), 2 < #sum {
   1,1: not above(B,(A,),S,J); 1,2: above(B,(A,C),S,J); 1,3: above(B,(),S,K);
   1,4: not above(B,(A,C),S,K) }.
:- face(A,B,C,S,J), then(J,A,K), class(d), 3 < #sum {
   1,1: dep(A,B,(),S,J); 1,2: indep(A,B,(C,),S,J); 1,3: dep(A,B,(C,),S,K);
   1,4: dep(A,C,(),S,K); 1,5: indep(B,C,(),S,K); 1,6: not above(A,(B,C),S,K) }.
:- face(A,B,C,S,J), then(J,A,K),
   dep(A,B,(),S,J), indep(B,C,(),S,J), dep(A,C,(B,),S,K).
:- face(A,B,C,S,J), then(J,A,K), class(d), 3 < #sum {
   1,1: indep(A,B,(),S,J); 1,2: indep(A,C,(),S,J); 1,3: dep(B,C,(),S,J);
   1,4: dep(A,B,(),S,K); 1,5: dep(A,C,(),S,K); 1,6: indep(B,C,(),S,K) }.
:- face(A,B,C,S,J), then(J,A,K),
   not above(C,(B,),S,J), above(C,(A,B),S,K).
:- face(A,B,C,S,J), then(J,A,K), class(d),
   not above(A,(),S,J), above(A,(C,),S,J), indep(A,C,(),S,K).
:- face(A,B,C,S,J), then(J,A,K), class(d), 5 < #sum {
   1,1: indep(A,B,(),S,J); 1,2: indep(A,B,(C,),S,J); 1,3: dep(A,C,(B,),S,J);
   2,4: dep(B,C,(A,),S,J); 1,5: indep(A,C,(),S,K); 1,6: dep(A,C,(B,),S,K);
   1,7: indep(B,C,(A,),S,K) }.
:- face(A,B,C,S,J), then(J,A,K), 3 < #sum {
   1,1: dep(A,B,(C,),S,J); 1,2: dep(A,C,(B,),S,J); 1,3: indep(B,C,(),S,J);
   1,4: indep(B,C,(A,),S,J); 1,5: dep(B,C,(A,),S,K) }.
:- face(A,B,C,S,J), then(J,A,K),
   not above(A,(B,C),S,J), above(A,(C,),S,K).
:- face(A,B,C,S,J), then(J,A,K), class(d), 3 < #sum {
   1,1: indep(A,B,(C,),S,J); 1,2: indep(A,C,(B,),S,J); 1,3: dep(B,C,(),S,J);
   1,4: dep(A,B,(C,),S,K); 1,5: dep(A,C,(B,),S,K); 1,6: indep(B,C,(),S,K) }.
:- face(A,B,C,S,J), then(J,A,K),
   above(B,(),S,J), not above(A,(),S,K), above(A,(B,),S,K).
:- face(A,B,C,S,J), then(J,A,K), class(d), 3 < #sum {
   1,1: indep(A,B,(),S,J); 1,2: dep(A,B,(C,),S,J); 1,3: indep(A,C,(B,),S,J);
   1,4: dep(B,C,(),S,J); 1,5: indep(B,C,(A,),S,K) }.
:- face(A,B,C,S,J), then(J,A,K),
   indep(A,C,(B,),S,J), dep(A,C,(B,),S,K).
:- face(A,B,C,S,J), then(J,A,K), 2 < #sum {
   1,1: above(A,(),S,J); 1,2: not above(A,(B,),S,J); 1,3: not above(A,(C,),S,K);
   1,4: above(A,(B,C),S,K) }.
:- face(A,B,C,S,J), then(J,A,K),
   dep(A,B,(C,),S,J), indep(B,C,(),S,J), dep(A,C,(B,),S,K).
:- face(A,B,C,S,J), then(J,A,K),
   not above(C,(B,),S,J), above(C,(B,),S,K).
:- face(A,B,C,S,J), then(J,A,K),
   not above(C,(),S,J), above(C,(A,),S,K).
:- face(A,B,C,S,J), then(J,A,K),
   above(A,(B,),S,J), not above(A,(B,C),S,K).
:- face(A,B,C,S,J), then(J,A,K), 3 < #sum {
   1,1: not above(A,(B,),S,J); 1,2: not above(C,(),S,J); 1,3: above(C,(B,),S,J);
   1,4: above(A,(),S,K); 1,5: above(C,(A,),S,K); 1,6: not above(C,(A,B),S,K) }.
:- face(A,B,C,S,J), then(J,A,K), class(d), 4 < #sum {
   1,1: above(A,(B,C),S,J); 1,2: dep(A,B,(),S,K); 1,3: indep(A,B,(C,),S,K);
   1,4: dep(B,C,(),S,K); 1,5: not above(A,(B,),S,K); 1,6: not above(C,(B,),S,K) }.
:- face(A,B,C,S,J), then(J,A,K), 3 < #sum {
   1,1: above(A,(),S,J); 1,2: not above(A,(C,),S,J); 1,3: not above(B,(),S,J);
   1,4: above(B,(C,),S,J); 1,5: above(B,(A,),S,K); 1,6: not above(B,(C,),S,K) }.
:- face(A,B,C,S,J), then(J,A,K),
   above(A,(B,),S,J), above(B,(),S,J), not above(A,(),S,K).
:- face(A,B,C,S,J), then(J,A,K),
   not above(C,(B,),S,J), above(C,(A,B),S,J), above(A,(B,),S,K).
:- face(A,B,C,S,J), then(J,A,K), class(d), 3 < #sum {
   1,1: indep(A,B,(C,),S,J); 1,2: dep(B,C,(A,),S,J); 1,3: indep(A,C,(),S,K);
   1,4: dep(A,C,(B,),S,K); 1,5: indep(B,C,(A,),S,K) }.
:- face(A,B,C,S,J), then(J,A,K), 4 < #sum {
   1,1: indep(A,B,(),S,J); 1,2: indep(A,B,(C,),S,J); 1,3: dep(A,C,(),S,J);
   1,4: dep(B,C,(A,),S,J); 1,5: above(B,(A,C),S,J); 1,6: not above(B,(A,C),S,K) }.
:- face(A,B,C,S,J), then(J,A,K), 3 < #sum {
   1,1: indep(A,C,(B,),S,J); 1,2: above(C,(A,B),S,J); 1,3: dep(A,B,(),S,K);
   1,4: indep(A,B,(C,),S,K); 1,5: not above(C,(B,),S,K) }.
:- face(A,B,C,S,J), then(J,A,K), class(d),
   not above(A,(),S,J), indep(A,B,(),S,K), above(A,(B,),S,K).
:- face(A,B,C,S,J), then(J,A,K), 2 < #sum {
   1,1: not above(C,(A,),S,J); 1,2: above(C,(A,B),S,J); 1,3: above(C,(),S,K);
   1,4: not above(C,(B,),S,K) }.
:- face(A,B,C,S,J), then(J,A,K), 2 < #sum {
   1,1: not above(B,(A,),S,J); 1,2: above(B,(A,C),S,J); 1,3: above(B,(A,),S,K);
   1,4: not above(B,(A,C),S,K) }.
:- face(A,B,C,S,J), then(J,A,K), 4 < #sum {
   1,1: above(C,(B,),S,J); 1,2: indep(A,B,(C,),S,K); 1,3: dep(A,C,(),S,K);
   1,4: dep(B,C,(),S,K); 1,5: not above(A,(B,),S,K); 1,6: not above(C,(B,),S,K) }.
:- face(A,B,C,S,J), then(J,A,K), 3 < #sum {
   1,1: indep(A,C,(),S,J); 1,2: dep(B,C,(),S,J); 1,3: not above(B,(C,),S,J);
   1,4: above(B,(A,C),S,J); 1,5: dep(A,C,(),S,K) }.
:- face(A,B,C,S,J), then(J,A,K),
   not above(C,(),S,J), above(C,(),S,K).
:- face(A,B,C,S,J), then(J,A,K),
   indep(B,C,(),S,J), dep(B,C,(A,),S,J), above(A,(B,C),S,K).
:- face(A,B,C,S,J), then(J,A,K), 3 < #sum {
   1,1: dep(A,B,(),S,J); 1,2: indep(A,B,(C,),S,J); 1,3: dep(A,C,(),S,J);
   1,4: indep(B,C,(),S,J); 1,5: dep(A,B,(C,),S,K) }.
:- face(A,B,C,S,J), then(J,A,K), 4 < #sum {
   1,1: indep(A,B,(C,),S,J); 1,2: dep(A,C,(),S,J); 1,3: not above(B,(A,),S,J);
   2,4: above(B,(A,C),S,J); 1,5: not above(B,(A,C),S,K) }.
:- face(A,B,C,S,J), then(J,A,K), class(d), 5 < #sum {
   1,1: above(A,(B,C),S,J); 1,2: above(C,(B,),S,J); 1,3: dep(A,B,(),S,K);
   1,4: indep(A,B,(C,),S,K); 1,5: dep(B,C,(),S,K); 2,6: not above(A,(B,),S,K);
   1,7: not above(C,(B,),S,K) }.
:- face(A,B,C,S,J), then(J,A,K),
   indep(A,C,(),S,J), above(C,(A,),S,J), not above(C,(A,),S,K).
:- face(A,B,C,S,J), then(J,A,K), class(d), 5 < #sum {
   1,1: not above(A,(),S,J); 1,2: not above(A,(B,),S,J); 1,3: above(B,(),S,J);
   1,4: dep(A,B,(),S,K); 1,5: indep(A,C,(B,),S,K); 1,6: dep(B,C,(),S,K);
   1,7: above(A,(B,C),S,K); 1,8: not above(B,(A,C),S,K) }.
:- face(A,B,C,S,J), then(J,A,K), 2 < #sum {
   1,1: indep(A,C,(B,),S,J); 1,2: indep(B,C,(),S,J); 1,3: dep(B,C,(A,),S,J);
   1,4: dep(A,C,(B,),S,K) }.
:- face(A,B,C,S,J), then(J,A,K), class(d), 4 < #sum {
   1,1: above(A,(B,),S,J); 1,2: not above(A,(B,C),S,J); 1,3: indep(A,B,(),S,K);
   1,4: indep(A,C,(),S,K); 1,5: dep(A,C,(B,),S,K); 1,6: not above(A,(),S,K);
   1,7: above(A,(C,),S,K) }.
:- face(A,B,C,S,J), then(J,A,K), 5 < #sum {
   1,1: dep(A,B,(C,),S,J); 1,2: indep(A,C,(),S,J); 1,3: indep(A,C,(B,),S,J);
   1,4: indep(A,B,(C,),S,K); 1,5: dep(A,C,(),S,K); 1,6: dep(A,C,(B,),S,K);
   1,7: dep(B,C,(),S,K); 1,8: not above(C,(A,B),S,K) }.
:- face(A,B,C,S,J), then(J,A,K),
   indep(A,B,(),S,J), above(B,(A,),S,J), not above(B,(),S,K).
:- face(A,B,C,S,J), then(J,A,K),
   not above(C,(),S,J), above(C,(A,),S,J), above(A,(),S,K).
:- face(A,B,C,S,J), then(J,A,K),
   dep(A,C,(B,),S,K), not above(A,(B,C),S,K).
:- face(A,B,C,S,J), then(J,A,K),
   not above(A,(),S,J), above(B,(),S,J), not above(B,(A,),S,K).
:- face(A,B,C,S,J), then(J,A,K),
   not above(A,(B,C),S,J), dep(A,C,(B,),S,K).
:- face(A,B,C,S,J), then(J,A,K),
   dep(A,B,(),S,K), indep(A,B,(C,),S,K), not above(C,(B,),S,K).
:- face(A,B,C,S,J), then(J,A,K), class(d), 5 < #sum {
   1,1: above(B,(A,C),S,J); 1,2: not above(C,(A,),S,J); 1,3: above(C,(A,B),S,J);
   1,4: indep(A,B,(C,),S,K); 1,5: dep(A,C,(B,),S,K); 1,6: dep(B,C,(),S,K);
   1,7: not above(C,(A,B),S,K) }.
:- face(A,B,C,S,J), then(J,A,K), class(d), 3 < #sum {
   1,1: not above(B,(),S,J); 1,2: above(B,(C,),S,J); 1,3: indep(A,C,(),S,K);
   1,4: dep(A,C,(B,),S,K); 1,5: above(B,(),S,K) }.
:- face(A,B,C,S,J), then(J,A,K),
   above(B,(),S,J), not above(A,(),S,K), not above(B,(),S,K).
:- face(A,B,C,S,J), then(J,A,K),
   not above(B,(),S,K), above(B,(A,C),S,K), above(C,(A,),S,K).
:- face(A,B,C,S,J), then(J,A,K), 4 < #sum {
   1,1: above(C,(B,),S,J); 1,2: indep(A,B,(C,),S,K); 1,3: dep(A,C,(),S,K);
   1,4: dep(B,C,(),S,K); 1,5: not above(A,(B,),S,K); 1,6: not above(C,(A,B),S,K) }.
:- face(A,B,C,S,J), then(J,A,K), 4 < #sum {
   1,1: indep(A,B,(),S,J); 1,2: dep(B,C,(),S,J); 1,3: above(B,(),S,J);
   1,4: not above(C,(),S,J); 1,5: above(C,(A,),S,J); 1,6: not above(B,(A,),S,K) }.
:- face(A,B,C,S,J), then(J,A,K),
   not above(A,(),S,J), above(B,(),S,J), not above(B,(),S,K).

% --- 3 variables of a DAG ---

:- face(A,B,C,S,J), class(dag),
   open(A,(B,),S,J), not open(A,(B,C),S,J), not arrow(C,A,J).
:- face(A,B,C,S,J), class(dag),
   dep(A,C,(),S,J), dep(A,C,(B,),S,J), not above(A,(C,),S,J),
   not open(A,(B,),S,J).
:- face(A,B,C,S,J), class(dag),
   not above(B,(A,),S,J), arrow(B,A,J).
:- face(A,B,C,S,J), class(dag), 3 < #sum {
   1,1: indep(A,B,(),S,J); 1,2: indep(A,B,(C,),S,J); 1,3: dep(A,C,(),S,J);
   1,4: dep(B,C,(A,),S,J); 1,5: arrow(A,B,J); 1,6: arrow(B,A,J) }.
:- face(A,B,C,S,J), class(dag), 4 < #sum {
   1,1: dep(A,B,(C,),S,J); 1,2: dep(B,C,(A,),S,J); 1,3: not above(B,(A,C),S,J);
   1,4: open(B,(),S,J); 1,5: not open(B,(A,),S,J); 1,6: not open(B,(C,),S,J) }.
:- face(A,B,C,S,J), class(dag), 2 < #sum {
   1,1: open(B,(),S,J); 1,2: not open(B,(A,),S,J); 1,3: not open(B,(C,),S,J);
   1,4: open(B,(A,C),S,J) }.
:- face(A,B,C,S,J), class(dag),
   dep(A,C,(B,),S,J), not above(C,(A,B),S,J), not open(C,(B,),S,J).
:- face(A,B,C,S,J), class(dag), 3 < #sum {
   1,1: dep(A,C,(),S,J); 1,2: not above(C,(A,),S,J); 1,3: above(C,(A,B),S,J);
   1,4: not open(C,(),S,J); 1,5: arrow(B,C,J) }.
:- face(A,B,C,S,J), class(dag),
   not open(B,(),S,J), open(B,(A,),S,J).
:- face(A,B,C,S,J), class(dag), 1 < #sum {
   1,1: indep(B,C,(A,),S,J); 1,2: arrow(B,C,J); 1,3: arrow(C,B,J) }.
:- face(A,B,C,S,J), class(dag), 4 < #sum {
   1,1: indep(A,B,(),S,J); 1,2: dep(A,C,(B,),S,J); 1,3: dep(B,C,(),S,J);
   1,4: open(C,(),S,J); 1,5: not open(C,(A,),S,J); 1,6: not open(C,(B,),S,J) }.
:- face(A,B,C,S,J), class(dag), 3 < #sum {
   1,1: dep(B,C,(A,),S,J); 1,2: not above(B,(A,C),S,J); 1,3: open(B,(),S,J);
   1,4: not open(B,(A,),S,J); 1,5: arrow(B,A,J) }.
:- face(A,B,C,S,J), class(dag), 4 < #sum {
   1,1: dep(A,B,(C,),S,J); 1,2: not above(C,(B,),S,J); 1,3: above(C,(A,B),S,J);
   1,4: open(A,(),S,J); 1,5: not open(A,(B,),S,J); 1,6: not open(A,(C,),S,J) }.
:- face(A,B,C,S,J), class(dag), 5 < #sum {
   1,1: dep(A,B,(),S,J); 1,2: dep(A,C,(B,),S,J); 1,3: indep(B,C,(),S,J);
   1,4: indep(B,C,(A,),S,J); 1,5: above(A,(B,),S,J); 1,6: not above(A,(B,C),S,J);
   1,7: not above(B,(),S,J); 1,8: above(B,(C,),S,J); 1,9: arrow(C,B,J) }.
:- face(A,B,C,S,J), class(dag),
   not open(A,(B,),S,J), arrow(C,A,J).
:- face(A,B,C,S,J), class(dag), 4 < #sum {
   1,1: indep(A,B,(C,),S,J); 1,2: dep(A,C,(),S,J); 1,3: not above(A,(C,),S,J);
   1,4: above(A,(B,C),S,J); 1,5: not above(B,(A,),S,J); 1,6: above(B,(A,C),S,J);
   1,7: arrow(B,A,J) }.
:- face(A,B,C,S,J), class(dag),
   not above(C,(A,),S,J), above(C,(A,B),S,J), not open(B,(A,),S,J).
:- face(A,B,C,S,J), class(dag), 2 < #sum {
   1,1: indep(A,B,(),S,J); 1,2: not above(B,(),S,J); 1,3: above(B,(A,),S,J);
   1,4: arrow(A,B,J) }.
:- face(A,B,C,S,J), class(dag),
   dep(B,C,(),S,J), not above(C,(B,),S,J), not open(C,(),S,J).
:- face(A,B,C,S,J), class(dag), 4 < #sum {
   1,1: dep(A,B,(),S,J); 1,2: dep(B,C,(),S,J); 1,3: not above(B,(A,),S,J);
   1,4: not above(B,(C,),S,J); 1,5: above(B,(A,C),S,J); 1,6: not open(B,(),S,J) }.
:- face(A,B,C,S,J), class(dag), 3 < #sum {
   1,1: indep(A,C,(),S,J); 1,2: dep(A,C,(B,),S,J); 1,3: open(B,(),S,J);
   1,4: not open(B,(A,),S,J); 1,5: not open(B,(C,),S,J) }.
:- face(A,B,C,S,J), class(dag), 4 < #sum {
   1,1: dep(A,B,(C,),S,J); 1,2: indep(A,C,(),S,J); 1,3: dep(B,C,(),S,J);
   1,4: not above(B,(A,C),S,J); 1,5: not open(B,(A,),S,J); 1,6: not open(B,(C,),S,J) }.
:- face(A,B,C,S,J), class(dag), 4 < #sum {
   1,1: not above(B,(C,),S,J); 1,2: above(B,(A,C),S,J); 1,3: not open(B,(),S,J);
   1,4: open(B,(A,),S,J); 1,5: open(B,(C,),S,J); 1,6: not open(B,(A,C),S,J);
   1,7: arrow(B,C,J) }.
:- face(A,B,C,S,J), class(dag), 2 < #sum {
   1,1: indep(B,C,(A,),S,J); 1,2: not above(C,(A,),S,J); 1,3: above(C,(A,B),S,J);
   1,4: arrow(B,C,J) }.
:- face(A,B,C,S,J), class(dag), 4 < #sum {
   1,1: dep(A,B,(C,),S,J); 1,2: indep(B,C,(A,),S,J); 1,3: not above(C,(A,),S,J);
   1,4: above(C,(A,B),S,J); 1,5: open(B,(),S,J); 1,6: not open(B,(C,),S,J);
   1,7: arrow(B,C,J) }.
:- face(A,B,C,S,J), class(dag), 3 < #sum {
   1,1: above(A,(B,C),S,J); 1,2: not above(B,(),S,J); 1,3: above(B,(A,),S,J);
   1,4: not open(A,(),S,J); 1,5: arrow(C,A,J) }.
:- face(A,B,C,S,J), class(dag), 4 < #sum {
   1,1: dep(A,B,(C,),S,J); 1,2: dep(A,C,(B,),S,J); 1,3: indep(B,C,(A,),S,J);
   1,4: not above(A,(B,),S,J); 1,5: not above(A,(C,),S,J); 1,6: not open(A,(),S,J) }.
:- face(A,B,C,S,J), class(dag), 6 < #sum {
   1,1: dep(A,B,(C,),S,J); 1,2: not above(C,(),S,J); 1,3: not above(C,(A,),S,J);
   1,4: not above(C,(B,),S,J); 1,5: above(C,(A,B),S,J); 1,6: open(A,(),S,J);
   1,7: not open(A,(C,),S,J); 1,8: open(B,(),S,J); 1,9: not open(B,(C,),S,J) }.
:- face(A,B,C,S,J), class(dag), 4 < #sum {
   1,1: dep(A,B,(C,),S,J); 1,2: not above(C,(A,),S,J); 1,3: not above(C,(B,),S,J);
   1,4: above(C,(A,B),S,J); 1,5: open(B,(),S,J); 1,6: not open(B,(C,),S,J) }.
:- face(A,B,C,S,J), class(dag),
   not above(C,(),S,J), above(C,(A,),S,J), not open(A,(),S,J).
:- face(A,B,C,S,J), class(dag), 4 < #sum {
   1,1: dep(B,C,(A,),S,J); 1,2: not above(B,(),S,J); 1,3: above(B,(A,),S,J);
   1,4: not above(B,(A,C),S,J); 1,5: open(B,(),S,J); 1,6: not open(B,(A,),S,J) }.
:- face(A,B,C,S,J), class(dag), 4 < #sum {
   1,1: not above(A,(B,C),S,J); 1,2: not open(B,(),S,J); 1,3: open(B,(A,),S,J);
   1,4: open(B,(C,),S,J); 1,5: not open(B,(A,C),S,J); 1,6: not open(C,(),S,J);
   1,7: arrow(A,C,J); 1,8: arrow(B,C,J) }.
:- face(A,B,C,S,J), class(dag), 4 < #sum {
   1,1: indep(A,B,(C,),S,J); 1,2: indep(A,C,(),S,J); 2,3: dep(A,C,(B,),S,J);
   1,4: not above(B,(A,),S,J); 1,5: above(B,(A,C),S,J); 1,6: arrow(B,A,J) }.
:- face(A,B,C,S,J), class(dag), 3 < #sum {
   1,1: not above(B,(A,C),S,J); 1,2: not open(A,(),S,J); 1,3: not open(C,(),S,J);
   1,4: arrow(A,C,J); 1,5: arrow(B,A,J); 1,6: arrow(B,C,J);
   1,7: arrow(C,A,J) }.
:- face(A,B,C,S,J), class(dag), 6 < #sum {
   1,1: dep(A,C,(),S,J); 1,2: dep(A,C,(B,),S,J); 1,3: not above(A,(C,),S,J);
   1,4: not above(B,(A,C),S,J); 1,5: not above(C,(A,B),S,J); 1,6: not open(A,(),S,J);
   1,7: open(A,(C,),S,J); 1,8: not open(A,(B,C),S,J); 1,9: not open(C,(),S,J);
   1,10: arrow(B,C,J) }.
:- face(A,B,C,S,J), class(dag), 5 < #sum {
   1,1: dep(B,C,(A,),S,J); 1,2: not above(A,(C,),S,J); 1,3: above(A,(B,C),S,J);
   1,4: above(B,(A,C),S,J); 1,5: not above(C,(),S,J); 1,6: open(C,(),S,J);
   1,7: not open(C,(A,),S,J) }.
:- face(A,B,C,S,J), class(dag), 4 < #sum {
   1,1: not above(B,(),S,J); 1,2: above(B,(A,C),S,J); 1,3: not open(B,(),S,J);
   1,4: open(B,(A,),S,J); 1,5: open(B,(C,),S,J); 1,6: not open(B,(A,C),S,J) }.
:- face(A,B,C,S,J), class(dag), 5 < #sum {
   1,1: dep(A,B,(C,),S,J); 1,2: dep(A,C,(B,),S,J); 1,3: not above(C,(A,),S,J);
   1,4: open(B,(),S,J); 1,5: not open(B,(C,),S,J); 1,6: open(C,(),S,J);
   1,7: not open(C,(B,),S,J) }.
:- face(A,B,C,S,J), class(dag),
   dep(A,C,(B,),S,J), not above(A,(),S,J), above(A,(C,),S,J),
   not open(C,(B,),S,J).
:- face(A,B,C,S,J), class(dag), 5 < #sum {
   1,1: not above(A,(),S,J); 1,2: above(A,(B,),S,J); 1,3: above(A,(C,),S,J);
   1,4: not above(A,(B,C),S,J); 1,5: not above(B,(),S,J); 1,6: above(B,(A,),S,J);
   1,7: above(B,(C,),S,J); 1,8: not above(B,(A,C),S,J); 1,9: not open(C,(),S,J) }.
:- face(A,B,C,S,J), class(dag), 3 < #sum {
   1,1: not above(B,(A,C),S,J); 1,2: not above(C,(A,B),S,J); 1,3: not open(A,(),S,J);
   1,4: arrow(B,A,J); 1,5: arrow(B,C,J); 1,6: arrow(C,A,J);
   1,7: arrow(C,B,J) }.
:- face(A,B,C,S,J), class(dag), 4 < #sum {
   1,1: dep(A,B,(C,),S,J); 1,2: dep(A,C,(B,),S,J); 1,3: indep(B,C,(),S,J);
   1,4: open(A,(),S,J); 1,5: not open(A,(B,),S,J); 1,6: not open(A,(C,),S,J) }.
:- face(A,B,C,S,J), class(dag), 4 < #sum {
   1,1: dep(B,C,(),S,J); 1,2: not above(A,(),S,J); 1,3: above(A,(C,),S,J);
   1,4: not above(B,(C,),S,J); 1,5: not open(B,(),S,J); 1,6: not open(C,(B,),S,J) }.
:- face(A,B,C,S,J), class(dag), 5 < #sum {
   1,1: dep(A,B,(),S,J); 1,2: not above(A,(),S,J); 1,3: not above(C,(),S,J);
   1,4: above(C,(A,),S,J); 1,5: above(C,(B,),S,J); 1,6: not above(C,(A,B),S,J);
   1,7: not open(A,(),S,J); 1,8: not open(B,(),S,J) }.
:- face(A,B,C,S,J), class(dag), 6 < #sum {
   1,1: dep(A,B,(C,),S,J); 1,2: not above(B,(),S,J); 1,3: not above(C,(A,),S,J);
   1,4: not above(C,(B,),S,J); 1,5: above(C,(A,B),S,J); 1,6: open(A,(),S,J);
   1,7: not open(A,(C,),S,J); 1,8: open(B,(),S,J); 1,9: not open(B,(C,),S,J) }.

% --- 4 variables ---

:- face(A,B,C,D,S,J), 7 < #sum {
   1,1: dep(A,B,(D,),S,J); 1,2: dep(A,C,(D,),S,J); 1,3: indep(A,D,(),S,J);
   1,4: indep(A,D,(B,),S,J); 1,5: indep(A,D,(C,),S,J); 1,6: dep(B,D,(A,),S,J);
   1,7: dep(B,D,(C,),S,J); 1,8: dep(C,D,(A,),S,J); 1,9: dep(C,D,(A,B),S,J) }.
:- face(A,B,C,D,S,J),
   indep(A,B,(D,),S,J), dep(A,D,(),S,J), indep(A,D,(B,C),S,J),
   dep(B,C,(D,),S,J).
:- face(A,B,C,D,S,J), class(sigma), 7 < #sum {
   1,1: dep(A,C,(),S,J); 1,2: dep(A,D,(C,),S,J); 1,3: dep(B,C,(),S,J);
   1,4: dep(B,C,(A,),S,J); 1,5: dep(B,D,(),S,J); 1,6: dep(B,D,(A,C),S,J);
   1,7: indep(C,D,(),S,J); 1,8: indep(C,D,(A,),S,J); 1,9: indep(C,D,(A,B),S,J) }.
:- face(A,B,C,D,S,J), class(sigma), 8 < #sum {
   1,1: indep(A,B,(),S,J); 1,2: indep(A,B,(C,),S,J); 1,3: indep(A,B,(C,D),S,J);
   1,4: dep(A,C,(B,),S,J); 1,5: dep(A,D,(B,C),S,J); 2,6: dep(B,C,(),S,J);
   1,7: indep(B,C,(A,),S,J); 1,8: dep(B,C,(D,),S,J); 1,9: dep(B,D,(A,),S,J);
   1,10: dep(B,D,(A,C),S,J) }.
:- face(A,B,C,D,S,J), 7 < #sum {
   1,1: indep(A,B,(D,),S,J); 1,2: indep(A,C,(),S,J); 1,3: indep(A,C,(B,D),S,J);
   1,4: dep(A,D,(B,C),S,J); 2,5: dep(B,C,(),S,J); 2,6: indep(B,C,(A,),S,J);
   1,7: indep(B,D,(C,),S,J); 1,8: dep(B,D,(A,C),S,J); 1,9: dep(C,D,(A,),S,J) }.
:- face(A,B,C,D,S,J),
   indep(A,B,(C,),S,J), dep(A,D,(C,),S,J), indep(B,C,(A,D),S,J),
   dep(B,D,(A,),S,J), dep(C,D,(A,),S,J).
:- face(A,B,C,D,S,J), 5 < #sum {
   1,1: indep(A,B,(C,),S,J); 1,2: indep(A,B,(C,D),S,J); 1,3: dep(A,D,(C,),S,J);
   1,4: dep(B,C,(D,),S,J); 1,5: indep(B,C,(A,D),S,J); 1,6: dep(B,D,(C,),S,J);
   1,7: dep(C,D,(A,),S,J) }.
:- face(A,B,C,D,S,J), 7 < #sum {
   2,1: dep(A,C,(B,),S,J); 1,2: indep(A,C,(D,),S,J); 1,3: indep(A,D,(B,),S,J);
   1,4: indep(A,D,(B,C),S,J); 1,5: dep(B,D,(),S,J); 1,6: dep(B,D,(C,),S,J);
   1,7: indep(C,D,(B,),S,J); 2,8: dep(C,D,(A,B),S,J) }.
:- face(A,B,C,D,S,J), 10 < #sum {
   2,1: dep(A,B,(C,D),S,J); 2,2: dep(A,C,(D,),S,J); 1,3: indep(A,D,(),S,J);
   1,4: indep(A,D,(B,),S,J); 1,5: indep(A,D,(C,),S,J); 1,6: indep(A,D,(B,C),S,J);
   1,7: indep(B,C,(D,),S,J); 1,8: indep(B,C,(A,D),S,J); 1,9: dep(B,D,(),S,J);
   1,10: dep(B,D,(C,),S,J); 1,11: dep(C,D,(A,),S,J); 1,12: dep(C,D,(A,B),S,J) }.
:- face(A,B,C,D,S,J), 3 < #sum {
   1,1: indep(A,D,(C,),S,J); 1,2: dep(A,D,(B,C),S,J); 1,3: indep(B,D,(C,),S,J);
   1,4: dep(C,D,(),S,J); 1,5: indep(C,D,(B,),S,J) }.
:- face(A,B,C,D,S,J), 5 < #sum {
   1,1: dep(A,C,(),S,J); 1,2: indep(A,D,(),S,J); 1,3: dep(A,D,(B,),S,J);
   1,4: indep(A,D,(C,),S,J); 1,5: dep(B,C,(A,),S,J); 1,6: indep(B,D,(A,),S,J);
   1,7: dep(C,D,(),S,J) }.
:- face(A,B,C,D,S,J), 8 < #sum {
   1,1: dep(A,B,(C,D),S,J); 1,2: dep(A,C,(B,D),S,J); 2,3: dep(A,D,(B,),S,J);
   1,4: indep(A,D,(C,),S,J); 1,5: indep(A,D,(B,C),S,J); 1,6: dep(B,C,(D,),S,J);
   1,7: dep(B,C,(A,D),S,J); 1,8: dep(B,D,(C,),S,J); 1,9: indep(C,D,(B,),S,J);
   1,10: indep(C,D,(A,B),S,J) }.
:- face(A,B,C,D,S,J), class(sigma), 8 < #sum {
   1,1: dep(A,B,(C,D),S,J); 1,2: dep(A,C,(),S,J); 1,3: dep(A,D,(C,),S,J);
   1,4: dep(A,D,(B,C),S,J); 1,5: dep(B,C,(A,),S,J); 1,6: indep(B,C,(D,),S,J);
   1,7: dep(B,D,(A,),S,J); 1,8: indep(C,D,(),S,J); 1,9: indep(C,D,(A,),S,J);
   1,10: dep(C,D,(B,),S,J); 1,11: indep(C,D,(A,B),S,J) }.
:- face(A,B,C,D,S,J), 9 < #sum {
   1,1: dep(A,B,(),S,J); 2,2: dep(A,B,(C,),S,J); 1,3: indep(A,B,(C,D),S,J);
   1,4: dep(A,D,(C,),S,J); 2,5: dep(B,C,(A,),S,J); 1,6: dep(B,C,(D,),S,J);
   1,7: indep(B,C,(A,D),S,J); 1,8: indep(B,D,(A,),S,J); 1,9: indep(B,D,(C,),S,J);
   1,10: indep(B,D,(A,C),S,J); 1,11: dep(C,D,(A,),S,J) }.
:- face(A,B,C,D,S,J), 6 < #sum {
   1,1: dep(A,B,(C,),S,J); 1,2: indep(A,B,(D,),S,J); 1,3: indep(A,B,(C,D),S,J);
   1,4: dep(A,C,(B,D),S,J); 1,5: indep(B,C,(A,),S,J); 1,6: dep(B,C,(D,),S,J);
   1,7: dep(B,C,(A,D),S,J); 1,8: indep(B,D,(C,),S,J); 1,9: dep(C,D,(B,),S,J) }.
:- face(A,B,C,D,S,J), 9 < #sum {
   1,1: dep(A,B,(),S,J); 1,2: indep(A,B,(C,),S,J); 1,3: indep(A,B,(D,),S,J);
   1,4: indep(A,B,(C,D),S,J); 1,5: dep(A,C,(B,D),S,J); 1,6: indep(A,D,(B,),S,J);
   2,7: dep(A,D,(C,),S,J); 1,8: indep(A,D,(B,C),S,J); 1,9: dep(B,C,(),S,J);
   1,10: dep(B,C,(D,),S,J); 1,11: dep(B,D,(C,),S,J); 1,12: dep(C,D,(B,),S,J) }.
:- face(A,B,C,D,S,J), 10 < #sum {
   1,1: dep(A,B,(),S,J); 1,2: indep(A,B,(C,),S,J); 1,3: indep(A,B,(D,),S,J);
   1,4: indep(A,B,(C,D),S,J); 1,5: dep(A,C,(),S,J); 1,6: dep(A,C,(D,),S,J);
   1,7: dep(A,D,(),S,J); 1,8: dep(A,D,(C,),S,J); 1,9: indep(B,C,(A,),S,J);
   2,10: dep(B,C,(D,),S,J); 1,11: indep(B,D,(A,),S,J); 1,12: dep(B,D,(A,C),S,J);
   1,13: dep(C,D,(A,B),S,J) }.
:- face(A,B,C,D,S,J), 8 < #sum {
   2,1: dep(A,B,(),S,J); 1,2: indep(A,B,(D,),S,J); 1,3: indep(A,B,(C,D),S,J);
   1,4: indep(A,C,(B,),S,J); 1,5: indep(A,C,(D,),S,J); 2,6: dep(A,C,(B,D),S,J);
   1,7: indep(A,D,(B,),S,J); 1,8: dep(A,D,(C,),S,J); 1,9: indep(A,D,(B,C),S,J);
   1,10: dep(B,C,(A,D),S,J); 1,11: dep(C,D,(B,),S,J) }.
:- face(A,B,C,D,S,J), class(sigma), 4 < #sum {
   1,1: indep(A,B,(),S,J); 1,2: dep(A,B,(C,),S,J); 1,3: dep(A,B,(D,),S,J);
   1,4: indep(A,B,(C,D),S,J); 1,5: dep(A,D,(C,),S,J); 1,6: indep(B,C,(A,),S,J) }.
:- face(A,B,C,D,S,J), 6 < #sum {
   1,1: indep(A,B,(C,),S,J); 1,2: dep(A,B,(D,),S,J); 1,3: indep(A,B,(C,D),S,J);
   1,4: indep(A,C,(B,D),S,J); 1,5: dep(A,D,(B,C),S,J); 1,6: dep(B,C,(D,),S,J);
   1,7: indep(B,C,(A,D),S,J); 1,8: dep(B,D,(A,C),S,J); 1,9: dep(C,D,(A,B),S,J) }.
:- face(A,B,C,D,S,J), 7 < #sum {
   1,1: dep(A,D,(C,),S,J); 1,2: indep(B,C,(A,),S,J); 1,3: indep(B,C,(A,D),S,J);
   1,4: dep(B,D,(),S,J); 1,5: indep(B,D,(A,),S,J); 1,6: indep(B,D,(C,),S,J);
   2,7: dep(B,D,(A,C),S,J); 1,8: indep(C,D,(A,),S,J); 2,9: dep(C,D,(A,B),S,J) }.
:- face(A,B,C,D,S,J), 5 < #sum {
   1,1: indep(A,B,(C,),S,J); 1,2: dep(A,C,(),S,J); 1,3: indep(A,D,(B,),S,J);
   1,4: dep(B,C,(A,),S,J); 1,5: dep(B,D,(C,),S,J); 1,6: indep(B,D,(A,C),S,J);
   1,7: dep(C,D,(B,),S,J) }.
:- face(A,B,C,D,S,J), 11 < #sum {
   1,1: dep(A,B,(),S,J); 1,2: dep(A,B,(C,),S,J); 1,3: dep(A,C,(),S,J);
   1,4: dep(A,C,(B,D),S,J); 1,5: indep(A,D,(B,),S,J); 1,6: indep(A,D,(C,),S,J);
   1,7: indep(A,D,(B,C),S,J); 1,8: dep(B,C,(A,),S,J); 1,9: dep(B,C,(D,),S,J);
   1,10: indep(B,D,(C,),S,J); 2,11: dep(B,D,(A,C),S,J); 2,12: dep(C,D,(B,),S,J);
   1,13: indep(C,D,(A,B),S,J) }.
:- face(A,B,C,D,S,J),
   indep(A,B,(C,D),S,J), dep(A,D,(C,),S,J), indep(B,C,(A,),S,J),
   dep(B,C,(D,),S,J).
:- face(A,B,C,D,S,J), 5 < #sum {
   1,1: indep(A,B,(D,),S,J); 1,2: indep(A,C,(D,),S,J); 1,3: dep(A,C,(B,D),S,J);
   1,4: dep(A,D,(),S,J); 1,5: indep(B,C,(A,),S,J); 1,6: dep(B,D,(),S,J);
   1,7: dep(C,D,(A,B),S,J) }.
:- face(A,B,C,D,S,J), 14 < #sum {
   1,1: dep(A,B,(),S,J); 3,2: dep(A,B,(C,),S,J); 1,3: indep(A,B,(D,),S,J);
   1,4: indep(A,B,(C,D),S,J); 2,5: indep(A,C,(B,),S,J); 2,6: dep(A,C,(B,D),S,J);
   2,7: indep(A,D,(C,),S,J); 2,8: indep(A,D,(B,C),S,J); 2,9: dep(B,C,(),S,J);
   1,10: dep(B,C,(A,D),S,J); 2,11: dep(B,D,(A,C),S,J); 1,12: dep(C,D,(B,),S,J);
   1,13: indep(C,D,(A,B),S,J) }.
:- face(A,B,C,D,S,J), 8 < #sum {
   1,1: indep(A,B,(D,),S,J); 1,2: dep(A,B,(C,D),S,J); 2,3: dep(A,C,(B,),S,J);
   1,4: indep(A,C,(B,D),S,J); 1,5: indep(A,D,(C,),S,J); 1,6: indep(A,D,(B,C),S,J);
   1,7: dep(B,C,(D,),S,J); 1,8: dep(B,D,(C,),S,J); 1,9: dep(C,D,(),S,J);
   1,10: dep(C,D,(B,),S,J) }.
:- face(A,B,C,D,S,J), 6 < #sum {
   1,1: dep(A,B,(),S,J); 1,2: indep(A,B,(D,),S,J); 1,3: dep(A,B,(C,D),S,J);
   2,4: dep(B,C,(A,),S,J); 1,5: indep(B,C,(A,D),S,J); 1,6: indep(B,D,(A,),S,J);
   1,7: indep(B,D,(A,C),S,J); 1,8: dep(C,D,(A,),S,J) }.
:- face(A,B,C,D,S,J), class(sigma), 9 < #sum {
   1,1: dep(A,B,(C,),S,J); 1,2: dep(A,B,(C,D),S,J); 2,3: dep(A,C,(),S,J);
   1,4: indep(A,C,(B,),S,J); 1,5: dep(A,D,(B,),S,J); 1,6: indep(B,C,(),S,J);
   1,7: indep(B,C,(A,),S,J); 1,8: indep(B,C,(A,D),S,J); 1,9: dep(B,D,(),S,J);
   1,10: dep(B,D,(A,C),S,J); 1,11: dep(C,D,(A,B),S,J) }.
:- face(A,B,C,D,S,J), class(sigma), 9 < #sum {
   1,1: dep(A,B,(),S,J); 1,2: dep(A,B,(D,),S,J); 1,3: indep(A,C,(),S,J);
   1,4: indep(A,C,(B,),S,J); 1,5: indep(A,C,(D,),S,J); 1,6: indep(A,C,(B,D),S,J);
   1,7: dep(A,D,(),S,J); 1,8: dep(A,D,(B,C),S,J); 1,9: dep(B,C,(A,),S,J);
   1,10: dep(B,C,(A,D),S,J); 1,11: dep(C,D,(A,),S,J); 1,12: dep(C,D,(A,B),S,J) }.
:- face(A,B,C,D,S,J), class(sigma), 8 < #sum {
   1,1: dep(A,B,(),S,J); 1,2: dep(A,B,(C,D),S,J); 1,3: dep(A,C,(),S,J);
   1,4: indep(A,C,(B,),S,J); 1,5: indep(A,C,(D,),S,J); 1,6: indep(A,C,(B,D),S,J);
   1,7: dep(A,D,(B,C),S,J); 1,8: dep(B,C,(A,D),S,J); 1,9: dep(B,D,(A,C),S,J);
   1,10: indep(C,D,(A,),S,J); 1,11: dep(C,D,(A,B),S,J) }.
:- face(A,B,C,D,S,J), class(sigma), 6 < #sum {
   1,1: indep(A,B,(D,),S,J); 1,2: dep(A,B,(C,D),S,J); 1,3: dep(A,C,(),S,J);
   1,4: indep(A,C,(B,),S,J); 1,5: dep(A,D,(B,),S,J); 1,6: indep(B,C,(A,),S,J);
   1,7: indep(B,C,(A,D),S,J); 1,8: dep(B,D,(A,C),S,J); 1,9: dep(C,D,(A,),S,J) }.
:- face(A,B,C,D,S,J), class(sigma), 6 < #sum {
   1,1: dep(A,B,(),S,J); 1,2: indep(A,C,(B,),S,J); 1,3: dep(A,C,(B,D),S,J);
   2,4: dep(B,C,(A,),S,J); 1,5: indep(B,C,(A,D),S,J); 1,6: dep(B,D,(A,),S,J);
   1,7: indep(C,D,(A,),S,J); 1,8: indep(C,D,(A,B),S,J) }.
:- face(A,B,C,D,S,J), class(sigma), 7 < #sum {
   1,1: dep(A,B,(),S,J); 1,2: dep(A,B,(C,),S,J); 1,3: dep(A,D,(B,),S,J);
   1,4: dep(B,C,(D,),S,J); 1,5: dep(B,C,(A,D),S,J); 1,6: indep(B,D,(),S,J);
   1,7: indep(B,D,(A,),S,J); 1,8: indep(B,D,(A,C),S,J); 1,9: dep(C,D,(A,),S,J) }.

% --- 4 variables, with ancestry ---

:- face(A,B,C,D,S,J), 4 < #sum {
   1,1: above(A,(),S,J); 1,2: not above(A,(B,),S,J); 1,3: not above(A,(C,),S,J);
   1,4: above(A,(B,C),S,J); 1,5: not above(A,(D,),S,J); 1,6: above(A,(B,D),S,J);
   1,7: above(A,(C,D),S,J); 1,8: not above(A,(B,C,D),S,J) }.
:- face(A,B,C,D,S,J), 7 < #sum {
   1,1: indep(A,B,(),S,J); 1,2: indep(A,B,(D,),S,J); 1,3: dep(A,C,(),S,J);
   1,4: dep(A,C,(B,D),S,J); 1,5: dep(A,D,(B,),S,J); 1,6: dep(B,C,(A,),S,J);
   1,7: dep(B,C,(D,),S,J); 1,8: dep(B,D,(A,),S,J); 1,9: above(C,(A,B),S,J) }.
:- face(A,B,C,D,S,J), 6 < #sum {
   1,1: dep(A,B,(),S,J); 1,2: dep(A,D,(),S,J); 1,3: dep(B,C,(),S,J);
   1,4: indep(B,D,(),S,J); 1,5: indep(B,D,(C,),S,J); 1,6: dep(B,D,(A,C),S,J);
   1,7: dep(C,D,(B,),S,J); 1,8: above(A,(B,D),S,J) }.
:- face(A,B,C,D,S,J), 5 < #sum {
   1,1: dep(A,B,(),S,J); 1,2: indep(A,B,(C,),S,J); 1,3: dep(A,B,(D,),S,J);
   1,4: indep(A,B,(C,D),S,J); 1,5: dep(A,D,(B,C),S,J); 1,6: dep(B,D,(C,),S,J);
   1,7: not above(C,(A,B),S,J) }.
:- face(A,B,C,D,S,J), 7 < #sum {
   1,1: dep(A,C,(B,),S,J); 1,2: dep(A,C,(D,),S,J); 1,3: dep(A,D,(),S,J);
   1,4: dep(A,D,(B,C),S,J); 1,5: dep(B,C,(A,D),S,J); 1,6: dep(B,D,(A,C),S,J);
   1,7: indep(C,D,(A,),S,J); 1,8: indep(C,D,(A,B),S,J); 1,9: not above(A,(B,C,D),S,J) }.
:- face(A,B,C,D,S,J), 5 < #sum {
   1,1: indep(A,B,(D,),S,J); 1,2: dep(A,C,(B,D),S,J); 1,3: dep(A,D,(),S,J);
   1,4: indep(A,D,(B,),S,J); 1,5: dep(B,C,(D,),S,J); 1,6: dep(C,D,(B,),S,J);
   1,7: above(C,(A,B,D),S,J) }.
:- face(A,B,C,D,S,J),
   dep(B,C,(),S,J), indep(B,C,(A,D),S,J), dep(B,D,(A,),S,J),
   dep(C,D,(A,B),S,J), not above(D,(B,C),S,J).
:- face(A,B,C,D,S,J), 5 < #sum {
   1,1: dep(A,B,(D,),S,J); 1,2: dep(A,C,(B,D),S,J); 1,3: dep(A,D,(B,),S,J);
   1,4: indep(B,D,(),S,J); 1,5: dep(B,D,(C,),S,J); 1,6: indep(C,D,(B,),S,J);
   1,7: above(A,(B,D),S,J) }.
:- face(A,B,C,D,S,J),
   dep(B,D,(),S,J), dep(B,D,(C,),S,J), indep(B,D,(A,C),S,J),
   not above(A,(B,D),S,J).
:- face(A,B,C,D,S,J), 9 < #sum {
   1,1: indep(A,B,(D,),S,J); 1,2: indep(A,B,(C,D),S,J); 1,3: dep(A,C,(D,),S,J);
   1,4: dep(A,D,(),S,J); 1,5: dep(A,D,(C,),S,J); 2,6: dep(B,C,(D,),S,J);
   1,7: indep(B,C,(A,D),S,J); 1,8: dep(B,D,(A,),S,J); 1,9: dep(B,D,(A,C),S,J);
   1,10: dep(C,D,(A,B),S,J); 1,11: not above(D,(A,B,C),S,J) }.
:- face(A,B,C,D,S,J), 7 < #sum {
   1,1: dep(A,B,(D,),S,J); 1,2: dep(A,B,(C,D),S,J); 1,3: dep(A,C,(D,),S,J);
   1,4: indep(A,D,(),S,J); 1,5: indep(A,D,(C,),S,J); 1,6: dep(B,D,(),S,J);
   1,7: dep(B,D,(C,),S,J); 1,8: dep(C,D,(),S,J); 1,9: above(B,(A,D),S,J) }.
:- face(A,B,C,D,S,J), 5 < #sum {
   1,1: dep(A,B,(),S,J); 1,2: dep(A,C,(),S,J); 1,3: dep(A,D,(),S,J);
   1,4: indep(B,C,(A,),S,J); 1,5: indep(B,D,(A,),S,J); 1,6: dep(B,D,(A,C),S,J);
   1,7: not above(A,(B,C,D),S,J) }.
:- face(A,B,C,D,S,J), 5 < #sum {
   1,1: indep(A,C,(B,D),S,J); 1,2: dep(A,D,(B,C),S,J); 1,3: dep(B,C,(D,),S,J);
   1,4: indep(B,C,(A,D),S,J); 1,5: dep(B,D,(A,C),S,J); 1,6: dep(C,D,(A,B),S,J);
   1,7: not above(D,(A,B,C),S,J) }.
:- face(A,B,C,D,S,J), 8 < #sum {
   1,1: dep(A,B,(C,D),S,J); 2,2: dep(A,C,(B,),S,J); 2,3: dep(A,D,(B,C),S,J);
   1,4: indep(B,C,(D,),S,J); 1,5: dep(C,D,(),S,J); 1,6: indep(C,D,(B,),S,J);
   2,7: indep(C,D,(A,B),S,J); 1,8: not above(A,(C,D),S,J) }.
:- face(A,B,C,D,S,J), 8 < #sum {
   1,1: dep(A,B,(C,),S,J); 1,2: dep(A,B,(D,),S,J); 1,3: dep(A,C,(B,D),S,J);
   1,4: indep(A,D,(B,),S,J); 1,5: indep(A,D,(B,C),S,J); 1,6: dep(B,D,(A,),S,J);
   1,7: dep(B,D,(C,),S,J); 1,8: dep(C,D,(A,B),S,J); 1,9: not above(B,(A,D),S,J);
   1,10: above(C,(A,D),S,J); 1,11: not above(C,(A,B,D),S,J) }.
:- face(A,B,C,D,S,J), 9 < #sum {
   2,1: dep(A,B,(),S,J); 1,2: indep(A,B,(C,),S,J); 1,3: dep(A,C,(B,),S,J);
   1,4: dep(A,D,(C,),S,J); 1,5: indep(B,C,(),S,J); 1,6: indep(B,C,(A,),S,J);
   1,7: dep(B,D,(A,),S,J); 1,8: dep(B,D,(C,),S,J); 1,9: dep(C,D,(B,),S,J);
   1,10: dep(C,D,(A,B),S,J); 1,11: above(D,(B,C),S,J) }.
:- face(A,B,C,D,S,J), 6 < #sum {
   1,1: dep(A,B,(C,D),S,J); 1,2: dep(A,C,(B,D),S,J); 1,3: indep(B,C,(),S,J);
   1,4: dep(B,C,(A,),S,J); 1,5: indep(B,C,(D,),S,J); 1,6: dep(B,D,(C,),S,J);
   1,7: dep(C,D,(B,),S,J); 1,8: above(A,(B,C),S,J) }.
:- face(A,B,C,D,S,J), 7 < #sum {
   1,1: dep(A,B,(C,),S,J); 1,2: dep(A,C,(B,),S,J); 1,3: indep(B,C,(),S,J);
   1,4: indep(B,C,(A,),S,J); 1,5: dep(C,D,(B,),S,J); 1,6: dep(C,D,(A,B),S,J);
   1,7: not above(B,(A,),S,J); 1,8: above(B,(A,C),S,J); 1,9: not above(D,(A,C),S,J);
   1,10: above(D,(A,B,C),S,J) }.
:- face(A,B,C,D,S,J), 9 < #sum {
   1,1: dep(A,B,(D,),S,J); 1,2: dep(A,C,(B,),S,J); 2,3: dep(A,C,(D,),S,J);
   1,4: indep(A,C,(B,D),S,J); 1,5: indep(B,C,(A,),S,J); 1,6: indep(B,C,(D,),S,J);
   1,7: indep(B,C,(A,D),S,J); 1,8: dep(B,D,(A,C),S,J); 1,9: dep(C,D,(),S,J);
   1,10: dep(C,D,(A,B),S,J); 1,11: not above(C,(A,D),S,J); 1,12: above(C,(A,B,D),S,J) }.
:- face(A,B,C,D,S,J), 8 < #sum {
   1,1: dep(A,C,(B,),S,J); 1,2: dep(A,C,(D,),S,J); 1,3: dep(A,D,(),S,J);
   1,4: dep(B,C,(A,),S,J); 1,5: dep(B,C,(D,),S,J); 1,6: dep(B,D,(C,),S,J);
   1,7: indep(C,D,(),S,J); 1,8: indep(C,D,(A,),S,J); 1,9: indep(C,D,(B,),S,J);
   1,10: not above(C,(A,B),S,J); 1,11: above(C,(A,B,D),S,J) }.
:- face(A,B,C,D,S,J), 6 < #sum {
   1,1: dep(A,C,(B,),S,J); 1,2: dep(A,D,(B,),S,J); 1,3: dep(B,C,(A,),S,J);
   1,4: dep(B,D,(A,),S,J); 1,5: dep(C,D,(),S,J); 1,6: indep(C,D,(B,),S,J);
   1,7: indep(C,D,(A,B),S,J); 1,8: not above(B,(C,D),S,J) }.
:- face(A,B,C,D,S,J), 9 < #sum {
   1,1: dep(A,B,(C,D),S,J); 1,2: dep(A,C,(B,D),S,J); 1,3: dep(B,C,(A,),S,J);
   1,4: indep(B,C,(D,),S,J); 1,5: dep(B,D,(),S,J); 1,6: indep(B,D,(A,),S,J);
   1,7: indep(B,D,(A,C),S,J); 1,8: dep(C,D,(A,),S,J); 1,9: dep(C,D,(B,),S,J);
   1,10: not above(A,(B,D),S,J); 1,11: above(A,(B,C,D),S,J); 1,12: not above(D,(B,C),S,J);
   1,13: above(D,(A,B,C),S,J) }.
:- face(A,B,C,D,S,J), 4 < #sum {
   1,1: dep(B,C,(),S,J); 1,2: indep(B,C,(A,),S,J); 1,3: dep(B,C,(A,D),S,J);
   1,4: not above(A,(B,C),S,J); 1,5: above(A,(B,C,D),S,J); 1,6: above(D,(B,C),S,J) }.
:- face(A,B,C,D,S,J), 5 < #sum {
   1,1: dep(B,C,(A,D),S,J); 1,2: dep(B,D,(),S,J); 1,3: indep(B,D,(A,),S,J);
   1,4: dep(C,D,(A,B),S,J); 1,5: not above(A,(B,D),S,J); 1,6: above(A,(B,C,D),S,J);
   1,7: above(C,(B,D),S,J) }.
:- face(A,B,C,D,S,J), 8 < #sum {
   2,1: dep(A,B,(),S,J); 1,2: indep(A,B,(C,),S,J); 1,3: dep(A,C,(),S,J);
   1,4: dep(A,D,(C,),S,J); 1,5: indep(B,C,(),S,J); 1,6: indep(B,C,(A,),S,J);
   1,7: dep(B,C,(A,D),S,J); 1,8: dep(B,D,(C,),S,J); 1,9: dep(C,D,(B,),S,J);
   1,10: above(D,(B,C),S,J) }.
:- face(A,B,C,D,S,J), 6 < #sum {
   1,1: indep(A,B,(C,),S,J); 1,2: dep(A,B,(C,D),S,J); 1,3: dep(A,C,(B,),S,J);
   1,4: dep(A,D,(C,),S,J); 1,5: indep(A,D,(B,C),S,J); 1,6: dep(B,C,(A,),S,J);
   1,7: indep(B,D,(A,C),S,J); 1,8: dep(C,D,(A,B),S,J); 1,9: not above(C,(A,B,D),S,J) }.
:- face(A,B,C,D,S,J), 10 < #sum {
   1,1: dep(A,B,(C,),S,J); 1,2: dep(A,B,(C,D),S,J); 1,3: indep(A,C,(D,),S,J);
   2,4: dep(A,C,(B,D),S,J); 1,5: dep(A,D,(C,),S,J); 1,6: indep(B,C,(A,),S,J);
   1,7: indep(B,C,(D,),S,J); 1,8: indep(B,C,(A,D),S,J); 1,9: dep(B,D,(A,),S,J);
   1,10: dep(B,D,(C,),S,J); 1,11: dep(C,D,(A,B),S,J); 1,12: not above(B,(A,D),S,J);
   1,13: above(B,(A,C,D),S,J) }.
:- face(A,B,C,D,S,J), 6 < #sum {
   1,1: indep(A,B,(D,),S,J); 1,2: indep(A,B,(C,D),S,J); 1,3: dep(A,C,(B,D),S,J);
   1,4: dep(A,D,(C,),S,J); 1,5: indep(A,D,(B,C),S,J); 1,6: dep(B,C,(A,D),S,J);
   1,7: dep(C,D,(B,),S,J); 1,8: not above(A,(C,D),S,J); 1,9: above(A,(B,C,D),S,J) }.
:- face(A,B,C,D,S,J), 10 < #sum {
   1,1: dep(A,B,(C,),S,J); 1,2: dep(A,B,(D,),S,J); 1,3: dep(A,C,(),S,J);
   1,4: dep(A,C,(B,),S,J); 1,5: indep(A,D,(C,),S,J); 1,6: indep(A,D,(B,C),S,J);
   1,7: dep(B,C,(A,),S,J); 1,8: indep(B,D,(A,),S,J); 2,9: dep(B,D,(C,),S,J);
   1,10: indep(B,D,(A,C),S,J); 1,11: dep(C,D,(A,B),S,J); 1,12: not above(D,(B,C),S,J);
   1,13: above(D,(A,B,C),S,J) }.
:- face(A,B,C,D,S,J), 4 < #sum {
   1,1: indep(A,D,(C,),S,J); 1,2: dep(A,D,(B,C),S,J); 1,3: dep(C,D,(),S,J);
   1,4: indep(C,D,(A,),S,J); 1,5: dep(C,D,(A,B),S,J); 1,6: above(B,(A,C,D),S,J) }.
:- face(A,B,C,D,S,J), 5 < #sum {
   1,1: indep(A,B,(D,),S,J); 1,2: dep(A,D,(),S,J); 1,3: dep(B,C,(D,),S,J);
   1,4: not above(C,(A,),S,J); 1,5: not above(C,(D,),S,J); 2,6: above(C,(A,D),S,J) }.
:- face(A,B,C,D,S,J), 6 < #sum {
   1,1: dep(A,C,(B,),S,J); 1,2: indep(A,D,(B,),S,J); 1,3: dep(A,D,(C,),S,J);
   1,4: dep(B,C,(A,D),S,J); 1,5: indep(B,D,(A,),S,J); 1,6: dep(C,D,(A,B),S,J);
   2,7: above(C,(A,B,D),S,J) }.
:- face(A,B,C,D,S,J), 9 < #sum {
   1,1: dep(A,B,(C,),S,J); 1,2: dep(A,B,(D,),S,J); 1,3: dep(A,C,(B,),S,J);
   1,4: indep(A,C,(D,),S,J); 1,5: indep(A,C,(B,D),S,J); 1,6: indep(B,C,(A,),S,J);
   2,7: dep(B,C,(A,D),S,J); 1,8: dep(C,D,(),S,J); 1,9: not above(A,(B,C),S,J);
   1,10: above(A,(B,C,D),S,J); 1,11: not above(C,(B,D),S,J); 1,12: above(C,(A,B,D),S,J) }.
:- face(A,B,C,D,S,J), 4 < #sum {
   1,1: not above(C,(),S,J); 1,2: above(C,(A,B),S,J); 1,3: above(C,(D,),S,J);
   1,4: not above(C,(A,B,D),S,J); 1,5: above(D,(),S,J); 1,6: not above(D,(A,B),S,J);
   1,7: above(D,(A,B,C),S,J) }.
:- face(A,B,C,D,S,J), 6 < #sum {
   1,1: dep(A,B,(C,),S,J); 1,2: dep(A,C,(),S,J); 1,3: indep(A,D,(C,),S,J);
   1,4: not above(B,(A,C),S,J); 1,5: above(B,(A,C,D),S,J); 1,6: not above(D,(A,),S,J);
   1,7: not above(D,(C,),S,J); 2,8: above(D,(A,C),S,J) }.
:- face(A,B,C,D,S,J), 8 < #sum {
   1,1: dep(A,B,(),S,J); 1,2: dep(A,C,(B,D),S,J); 1,3: dep(B,C,(),S,J);
   1,4: dep(B,C,(A,),S,J); 1,5: indep(B,C,(D,),S,J); 1,6: indep(B,C,(A,D),S,J);
   1,7: dep(C,D,(),S,J); 1,8: not above(D,(A,B),S,J); 2,9: not above(D,(B,C),S,J);
   1,10: above(D,(A,B,C),S,J) }.
:- face(A,B,C,D,S,J), 5 < #sum {
   1,1: indep(B,C,(),S,J); 1,2: dep(B,C,(A,),S,J); 1,3: dep(B,C,(D,),S,J);
   1,4: indep(C,D,(),S,J); 1,5: dep(C,D,(A,),S,J); 1,6: above(A,(B,C),S,J);
   1,7: above(A,(C,D),S,J); 1,8: not above(A,(B,C,D),S,J) }.
:- face(A,B,C,D,S,J), 5 < #sum {
   1,1: indep(A,D,(B,C),S,J); 1,2: dep(B,D,(C,),S,J); 1,3: indep(C,D,(B,),S,J);
   1,4: dep(C,D,(A,B),S,J); 1,5: not above(A,(B,C),S,J); 1,6: not above(A,(C,D),S,J);
   2,7: above(A,(B,C,D),S,J) }.
:- face(A,B,C,D,S,J), 8 < #sum {
   1,1: indep(A,B,(C,),S,J); 1,2: indep(A,B,(C,D),S,J); 1,3: dep(A,C,(B,),S,J);
   1,4: dep(A,C,(B,D),S,J); 1,5: dep(A,D,(B,C),S,J); 1,6: dep(B,D,(A,C),S,J);
   1,7: not above(A,(C,),S,J); 1,8: above(A,(B,C),S,J); 1,9: not above(B,(A,D),S,J);
   1,10: above(B,(A,C,D),S,J); 1,11: above(D,(C,),S,J); 1,12: not above(D,(B,C),S,J) }.
:- face(A,B,C,D,S,J), 9 < #sum {
   1,1: dep(A,B,(C,),S,J); 1,2: dep(A,B,(D,),S,J); 1,3: dep(A,D,(),S,J);
   1,4: dep(A,D,(C,),S,J); 1,5: dep(B,C,(D,),S,J); 1,6: indep(B,D,(),S,J);
   1,7: indep(B,D,(C,),S,J); 2,8: dep(C,D,(),S,J); 1,9: indep(C,D,(B,),S,J);
   1,10: dep(C,D,(A,B),S,J); 1,11: above(A,(B,D),S,J) }.
:- face(A,B,C,D,S,J), 5 < #sum {
   1,1: indep(A,B,(),S,J); 1,2: dep(A,B,(D,),S,J); 1,3: not above(A,(C,),S,J);
   1,4: above(A,(B,C),S,J); 1,5: above(A,(C,D),S,J); 1,6: not above(A,(B,C,D),S,J);
   1,7: above(D,(A,B),S,J); 1,8: above(D,(C,),S,J); 1,9: not above(D,(B,C),S,J) }.
:- face(A,B,C,D,S,J), 5 < #sum {
   1,1: indep(A,B,(C,),S,J); 1,2: dep(A,C,(),S,J); 1,3: indep(A,C,(B,),S,J);
   1,4: indep(B,C,(D,),S,J); 1,5: dep(B,C,(A,D),S,J); 1,6: dep(C,D,(B,),S,J);
   1,7: not above(A,(C,),S,J); 1,8: above(A,(B,C),S,J) }.
:- face(A,B,C,D,S,J), 4 < #sum {
   1,1: dep(A,B,(C,),S,J); 1,2: dep(A,B,(D,),S,J); 1,3: indep(A,B,(C,D),S,J);
   1,4: dep(B,C,(A,),S,J); 1,5: indep(B,C,(A,D),S,J); 1,6: not above(D,(A,B,C),S,J) }.
:- face(A,B,C,D,S,J), 5 < #sum {
   1,1: dep(A,B,(C,),S,J); 1,2: dep(A,D,(B,C),S,J); 1,3: dep(B,D,(A,),S,J);
   1,4: indep(B,D,(A,C),S,J); 1,5: not above(A,(B,D),S,J); 1,6: above(C,(B,D),S,J);
   1,7: not above(C,(A,B,D),S,J) }.
:- face(A,B,C,D,S,J), 6 < #sum {
   1,1: dep(A,B,(),S,J); 1,2: dep(A,C,(),S,J); 1,3: indep(B,C,(A,),S,J);
   1,4: dep(B,C,(D,),S,J); 1,5: indep(B,C,(A,D),S,J); 1,6: dep(B,D,(A,),S,J);
   1,7: dep(C,D,(A,),S,J); 1,8: not above(A,(B,C,D),S,J) }.
:- face(A,B,C,D,S,J), 7 < #sum {
   1,1: dep(A,B,(),S,J); 1,2: dep(A,C,(B,),S,J); 1,3: indep(B,C,(),S,J);
   1,4: indep(B,C,(A,),S,J); 1,5: dep(B,D,(A,),S,J); 1,6: dep(B,D,(C,),S,J);
   1,7: dep(C,D,(A,),S,J); 1,8: dep(C,D,(B,),S,J); 1,9: above(D,(B,C),S,J) }.
:- face(A,B,C,D,S,J), 6 < #sum {
   1,1: dep(A,B,(C,D),S,J); 1,2: dep(A,C,(),S,J); 1,3: indep(A,C,(D,),S,J);
   1,4: indep(A,C,(B,D),S,J); 1,5: dep(A,D,(B,C),S,J); 1,6: dep(B,C,(A,D),S,J);
   1,7: dep(C,D,(B,),S,J); 1,8: not above(D,(A,C),S,J) }.
:- face(A,B,C,D,S,J), class(acyclic), 4 < #sum {
   1,1: not above(B,(A,),S,J); 1,2: not above(B,(C,),S,J); 1,3: above(B,(A,C),S,J);
   1,4: above(B,(C,D),S,J); 1,5: above(C,(A,B,D),S,J); 1,6: above(D,(B,C),S,J) }.
:- face(A,B,C,D,S,J), class(acyclic), 6 < #sum {
   1,1: indep(A,B,(C,),S,J); 1,2: dep(A,C,(B,),S,J); 1,3: dep(A,D,(B,C),S,J);
   1,4: dep(B,C,(A,),S,J); 1,5: dep(B,D,(A,C),S,J); 1,6: not above(C,(A,B),S,J);
   1,7: above(C,(A,B,D),S,J); 1,8: above(D,(A,B,C),S,J) }.
:- face(A,B,C,D,S,J), class(acyclic), 9 < #sum {
   1,1: dep(A,B,(C,D),S,J); 1,2: dep(A,C,(B,),S,J); 1,3: dep(A,C,(B,D),S,J);
   1,4: indep(B,C,(),S,J); 1,5: indep(B,C,(D,),S,J); 1,6: indep(B,C,(A,D),S,J);
   1,7: dep(B,D,(),S,J); 1,8: dep(C,D,(A,),S,J); 1,9: dep(C,D,(B,),S,J);
   1,10: not above(B,(A,D),S,J); 1,11: above(B,(A,C,D),S,J); 1,12: above(C,(A,B),S,J);
   1,13: not above(C,(A,D),S,J) }.
:- face(A,B,C,D,S,J), class(sigma), 2 < #sum {
   1,1: above(A,(),S,J); 1,2: not above(A,(B,),S,J); 1,3: not above(A,(C,D),S,J);
   1,4: above(A,(B,C,D),S,J) }.
:- face(A,B,C,D,S,J), class(acyclic), 5 < #sum {
   1,1: dep(A,B,(C,),S,J); 1,2: dep(A,D,(),S,J); 1,3: indep(A,D,(C,),S,J);
   1,4: dep(B,D,(A,C),S,J); 1,5: above(B,(A,C,D),S,J); 1,6: not above(C,(A,D),S,J);
   1,7: above(C,(A,B,D),S,J) }.
:- face(A,B,C,D,S,J), class(sigma), 5 < #sum {
   1,1: indep(A,B,(),S,J); 1,2: dep(A,C,(),S,J); 1,3: indep(A,C,(B,),S,J);
   1,4: dep(A,D,(B,),S,J); 1,5: dep(B,D,(A,),S,J); 1,6: dep(C,D,(A,B),S,J);
   1,7: above(D,(B,),S,J) }.
:- face(A,B,C,D,S,J), class(sigma), 10 < #sum {
   1,1: dep(A,B,(),S,J); 1,2: dep(A,C,(B,),S,J); 1,3: dep(A,C,(D,),S,J);
   1,4: dep(A,D,(),S,J); 1,5: dep(A,D,(B,),S,J); 1,6: indep(B,C,(),S,J);
   2,7: dep(B,C,(D,),S,J); 1,8: dep(B,D,(),S,J); 1,9: indep(C,D,(),S,J);
   1,10: indep(C,D,(B,),S,J); 1,11: above(A,(B,C),S,J); 1,12: above(A,(C,D),S,J);
   1,13: not above(A,(B,C,D),S,J) }.
:- face(A,B,C,D,S,J), class(sigma), 5 < #sum {
   1,1: dep(A,B,(C,),S,J); 2,2: dep(A,D,(C,),S,J); 1,3: indep(A,D,(B,C),S,J);
   1,4: indep(B,D,(C,),S,J); 1,5: indep(B,D,(A,C),S,J); 1,6: above(D,(B,),S,J);
   1,7: not above(D,(A,C),S,J) }.
:- face(A,B,C,D,S,J), class(acyclic), 7 < #sum {
   1,1: indep(A,B,(),S,J); 1,2: indep(A,B,(C,),S,J); 1,3: dep(A,C,(B,),S,J);
   1,4: dep(A,D,(B,),S,J); 1,5: dep(A,D,(B,C),S,J); 1,6: dep(B,C,(),S,J);
   1,7: above(C,(D,),S,J); 1,8: not above(C,(B,D),S,J); 1,9: not above(D,(),S,J);
   1,10: above(D,(B,),S,J) }.
:- face(A,B,C,D,S,J), class(sigma), 9 < #sum {
   2,1: dep(A,B,(),S,J); 1,2: indep(A,B,(D,),S,J); 1,3: dep(A,C,(),S,J);
   1,4: dep(A,C,(B,D),S,J); 1,5: indep(A,D,(),S,J); 1,6: indep(A,D,(B,),S,J);
   1,7: dep(B,C,(A,D),S,J); 1,8: dep(B,D,(),S,J); 1,9: dep(C,D,(A,),S,J);
   1,10: dep(C,D,(B,),S,J); 1,11: above(C,(A,D),S,J) }.
:- face(A,B,C,D,S,J), class(sigma), 2 < #sum {
   1,1: above(D,(),S,J); 1,2: not above(D,(A,),S,J); 1,3: above(D,(A,B),S,J);
   1,4: not above(D,(B,C),S,J) }.
:- face(A,B,C,D,S,J), class(sigma), 5 < #sum {
   1,1: indep(A,B,(C,D),S,J); 1,2: dep(A,C,(D,),S,J); 1,3: indep(A,D,(C,),S,J);
   1,4: dep(A,D,(B,C),S,J); 1,5: dep(B,C,(A,D),S,J); 1,6: dep(C,D,(),S,J);
   1,7: not above(C,(A,B,D),S,J) }.
:- face(A,B,C,D,S,J), class(sigma), 10 < #sum {
   1,1: dep(A,B,(D,),S,J); 1,2: dep(A,C,(D,),S,J); 1,3: dep(A,C,(B,D),S,J);
   1,4: indep(A,D,(),S,J); 1,5: indep(A,D,(B,),S,J); 1,6: dep(B,C,(),S,J);
   1,7: indep(B,D,(),S,J); 2,8: dep(B,D,(A,),S,J); 1,9: dep(C,D,(),S,J);
   1,10: dep(C,D,(A,B),S,J); 1,11: above(C,(A,),S,J); 1,12: not above(C,(A,B),S,J);
   1,13: above(C,(B,D),S,J) }.
:- face(A,B,C,D,S,J), class(sigma), 2 < #sum {
   1,1: above(D,(A,),S,J); 1,2: not above(D,(A,B),S,J); 1,3: not above(D,(A,C),S,J);
   1,4: above(D,(B,C),S,J) }.
:- face(A,B,C,D,S,J), class(acyclic), 6 < #sum {
   1,1: dep(A,B,(C,),S,J); 1,2: dep(A,D,(C,),S,J); 1,3: dep(B,C,(D,),S,J);
   1,4: indep(B,D,(C,),S,J); 1,5: dep(C,D,(),S,J); 1,6: above(A,(B,C,D),S,J);
   1,7: not above(C,(B,D),S,J); 1,8: above(C,(A,B,D),S,J) }.
:- face(A,B,C,D,S,J), class(sigma),
   dep(A,C,(),S,J), dep(A,D,(C,),S,J), dep(C,D,(B,),S,J),
   indep(C,D,(A,B),S,J), not above(A,(C,D),S,J).
:- face(A,B,C,D,S,J), class(sigma), 5 < #sum {
   1,1: dep(A,B,(D,),S,J); 1,2: indep(A,C,(D,),S,J); 1,3: dep(B,C,(D,),S,J);
   1,4: dep(B,D,(),S,J); 1,5: indep(C,D,(),S,J); 1,6: dep(C,D,(A,),S,J);
   1,7: above(B,(C,D),S,J) }.
:- face(A,B,C,D,S,J), class(sigma), 7 < #sum {
   1,1: dep(A,B,(C,D),S,J); 1,2: indep(A,C,(D,),S,J); 1,3: indep(A,C,(B,D),S,J);
   1,4: dep(A,D,(),S,J); 1,5: dep(A,D,(B,),S,J); 1,6: dep(B,C,(A,D),S,J);
   1,7: dep(C,D,(),S,J); 1,8: dep(C,D,(B,),S,J); 1,9: not above(D,(A,C),S,J) }.
:- face(A,B,C,D,S,J), class(sigma), 14 < #sum {
   2,1: dep(A,B,(),S,J); 2,2: dep(A,D,(B,),S,J); 2,3: dep(B,C,(),S,J);
   2,4: dep(B,C,(A,),S,J); 2,5: indep(B,D,(),S,J); 2,6: indep(B,D,(A,),S,J);
   2,7: dep(C,D,(),S,J); 2,8: dep(C,D,(A,B),S,J); 2,9: above(C,(B,),S,J) }.

% --- 5 variables ---

:- face(A,B,C,D,E,S,J), 7 < #sum {
   1,1: dep(B,D,(),S,J); 1,2: dep(B,D,(A,),S,J); 1,3: indep(B,D,(A,C),S,J);
   1,4: dep(B,D,(A,C,E),S,J); 1,5: indep(C,D,(B,),S,J); 1,6: indep(C,D,(B,E),S,J);
   1,7: dep(C,E,(B,),S,J); 1,8: indep(D,E,(B,),S,J); 2,9: dep(D,E,(B,C),S,J) }.
:- face(A,B,C,D,E,S,J), 6 < #sum {
   1,1: dep(A,C,(),S,J); 1,2: indep(A,C,(D,),S,J); 1,3: indep(A,D,(B,C),S,J);
   1,4: indep(A,D,(B,C,E),S,J); 1,5: dep(A,E,(B,C),S,J); 1,6: dep(B,C,(A,D),S,J);
   1,7: dep(C,E,(D,),S,J); 1,8: dep(D,E,(B,C),S,J) }.
:- face(A,B,C,D,E,S,J), 6 < #sum {
   1,1: indep(A,C,(E,),S,J); 1,2: dep(A,D,(B,),S,J); 1,3: indep(A,E,(B,),S,J);
   1,4: dep(A,E,(C,),S,J); 1,5: indep(A,E,(B,D),S,J); 1,6: dep(B,C,(A,E),S,J);
   1,7: dep(C,D,(E,),S,J); 1,8: dep(D,E,(B,),S,J) }.
:- face(A,B,C,D,E,S,J), 9 < #sum {
   1,1: dep(A,C,(),S,J); 1,2: indep(A,C,(B,),S,J); 1,3: dep(A,C,(E,),S,J);
   1,4: indep(A,C,(B,E),S,J); 1,5: indep(A,D,(C,),S,J); 1,6: indep(A,D,(C,E),S,J);
   1,7: dep(A,E,(B,),S,J); 1,8: dep(A,E,(C,D),S,J); 1,9: dep(B,D,(A,C),S,J);
   1,10: dep(B,D,(C,E),S,J); 1,11: dep(C,E,(A,B),S,J); 1,12: dep(D,E,(C,),S,J) }.
:- face(A,B,C,D,E,S,J), 10 < #sum {
   1,1: dep(A,B,(E,),S,J); 1,2: dep(A,C,(D,),S,J); 1,3: dep(A,C,(D,E),S,J);
   1,4: dep(A,D,(B,C,E),S,J); 1,5: indep(B,C,(D,),S,J); 1,6: indep(B,C,(D,E),S,J);
   1,7: dep(B,D,(),S,J); 1,8: indep(B,D,(A,C),S,J); 1,9: indep(B,D,(A,C,E),S,J);
   1,10: dep(B,E,(A,C),S,J); 1,11: dep(B,E,(D,),S,J); 1,12: dep(C,E,(D,),S,J);
   1,13: dep(D,E,(A,B,C),S,J) }.
:- face(A,B,C,D,E,S,J), 7 < #sum {
   1,1: indep(A,B,(C,E),S,J); 1,2: dep(A,C,(D,),S,J); 1,3: dep(A,D,(E,),S,J);
   1,4: dep(A,E,(C,),S,J); 1,5: indep(A,E,(D,),S,J); 1,6: indep(A,E,(C,D),S,J);
   1,7: dep(B,D,(A,C,E),S,J); 1,8: dep(C,E,(D,),S,J); 1,9: dep(D,E,(A,),S,J) }.
:- face(A,B,C,D,E,S,J), 17 < #sum {
   1,1: dep(A,B,(C,),S,J); 1,2: dep(A,B,(C,D),S,J); 1,3: dep(A,C,(),S,J);
   1,4: dep(A,C,(B,D),S,J); 1,5: dep(A,C,(E,),S,J); 1,6: dep(A,C,(B,D,E),S,J);
   1,7: indep(B,C,(A,),S,J); 1,8: indep(B,C,(D,),S,J); 1,9: indep(B,C,(A,D),S,J);
   1,10: indep(B,C,(E,),S,J); 1,11: indep(B,C,(D,E),S,J); 1,12: dep(B,D,(A,C),S,J);
   1,13: dep(B,D,(E,),S,J); 1,14: dep(B,E,(C,),S,J); 1,15: dep(B,E,(D,),S,J);
   1,16: dep(C,D,(A,),S,J); 1,17: dep(C,D,(E,),S,J); 1,18: dep(C,E,(),S,J);
   1,19: dep(C,E,(A,),S,J); 1,20: dep(C,E,(A,D),S,J); 1,21: dep(C,E,(B,D),S,J) }.
:- face(A,B,C,D,E,S,J), 8 < #sum {
   1,1: dep(A,B,(D,E),S,J); 1,2: dep(A,C,(),S,J); 1,3: indep(A,C,(D,E),S,J);
   1,4: indep(A,C,(B,D,E),S,J); 1,5: indep(B,C,(A,),S,J); 1,6: dep(B,C,(D,E),S,J);
   1,7: dep(B,D,(A,C),S,J); 1,8: dep(B,E,(A,),S,J); 1,9: indep(C,E,(A,),S,J);
   1,10: dep(C,E,(A,B),S,J); 1,11: dep(D,E,(A,C),S,J) }.
:- face(A,B,C,D,E,S,J), 8 < #sum {
   1,1: dep(A,B,(),S,J); 1,2: dep(A,B,(D,E),S,J); 1,3: dep(A,C,(D,E),S,J);
   1,4: dep(A,D,(C,),S,J); 1,5: indep(B,C,(D,E),S,J); 1,6: indep(B,C,(A,D,E),S,J);
   1,7: indep(B,D,(A,C),S,J); 1,8: dep(B,E,(A,C),S,J); 1,9: dep(C,E,(A,D),S,J);
   1,10: dep(D,E,(A,C),S,J) }.
:- face(A,B,C,D,E,S,J), 24 < #sum {
   1,1: dep(A,B,(),S,J); 1,2: dep(A,B,(C,D),S,J); 1,3: dep(A,B,(E,),S,J);
   1,4: dep(A,C,(B,D,E),S,J); 1,5: dep(A,D,(B,),S,J); 1,6: dep(A,D,(B,C),S,J);
   1,7: dep(A,D,(E,),S,J); 1,8: dep(A,D,(B,C,E),S,J); 1,9: dep(B,C,(D,),S,J);
   1,10: dep(B,C,(A,D),S,J); 2,11: dep(B,C,(E,),S,J); 1,12: indep(B,C,(D,E),S,J);
   1,13: indep(B,D,(A,),S,J); 1,14: indep(B,D,(C,),S,J); 1,15: indep(B,D,(A,C),S,J);
   1,16: indep(B,D,(E,),S,J); 1,17: indep(B,D,(A,E),S,J); 1,18: indep(B,D,(C,E),S,J);
   1,19: dep(B,E,(),S,J); 1,20: dep(B,E,(A,D),S,J); 1,21: dep(B,E,(C,D),S,J);
   1,22: dep(C,D,(),S,J); 1,23: dep(C,D,(A,B),S,J); 1,24: dep(C,D,(B,E),S,J);
   1,25: dep(C,D,(A,B,E),S,J); 1,26: dep(D,E,(B,),S,J); 1,27: dep(D,E,(A,B),S,J);
   1,28: dep(D,E,(B,C),S,J); 1,29: dep(D,E,(A,B,C),S,J) }.
:- face(A,B,C,D,E,S,J), 10 < #sum {
   1,1: dep(A,B,(D,E),S,J); 1,2: dep(A,B,(C,D,E),S,J); 1,3: dep(A,C,(B,D),S,J);
   1,4: dep(A,D,(C,E),S,J); 1,5: dep(B,C,(D,E),S,J); 1,6: dep(B,C,(A,D,E),S,J);
   1,7: dep(B,D,(C,),S,J); 1,8: indep(B,D,(A,E),S,J); 1,9: indep(B,D,(C,E),S,J);
   1,10: indep(B,D,(A,C,E),S,J); 1,11: indep(C,D,(B,),S,J); 1,12: dep(C,D,(A,E),S,J);
   1,13: dep(C,E,(B,D),S,J) }.
:- face(A,B,C,D,E,S,J), 12 < #sum {
   1,1: dep(A,B,(C,),S,J); 1,2: dep(A,B,(C,D,E),S,J); 1,3: dep(A,D,(B,),S,J);
   1,4: dep(A,D,(E,),S,J); 1,5: indep(A,D,(B,E),S,J); 2,6: dep(A,D,(B,C,E),S,J);
   1,7: dep(A,E,(B,C),S,J); 1,8: dep(B,D,(C,),S,J); 1,9: indep(B,D,(A,C),S,J);
   1,10: indep(B,D,(C,E),S,J); 1,11: indep(B,D,(A,C,E),S,J); 1,12: dep(B,E,(A,C,D),S,J);
   2,13: dep(D,E,(A,C),S,J); 1,14: indep(D,E,(B,C),S,J); 1,15: indep(D,E,(A,B,C),S,J) }.
:- face(A,B,C,D,E,S,J), 10 < #sum {
   1,1: dep(A,C,(B,),S,J); 1,2: dep(A,D,(B,),S,J); 1,3: dep(A,D,(B,E),S,J);
   1,4: dep(B,C,(A,),S,J); 1,5: dep(B,C,(D,),S,J); 1,6: indep(B,C,(A,E),S,J);
   1,7: dep(B,C,(D,E),S,J); 1,8: indep(C,D,(B,),S,J); 1,9: indep(C,D,(A,B),S,J);
   1,10: indep(C,D,(B,E),S,J); 1,11: dep(C,E,(B,D),S,J); 1,12: dep(D,E,(B,),S,J);
   1,13: dep(D,E,(A,B),S,J) }.
:- face(A,B,C,D,E,S,J), 15 < #sum {
   1,1: dep(A,B,(),S,J); 1,2: indep(A,B,(E,),S,J); 1,3: dep(A,B,(D,E),S,J);
   1,4: dep(A,C,(B,E),S,J); 1,5: dep(A,D,(E,),S,J); 1,6: dep(A,E,(D,),S,J);
   1,7: dep(A,E,(C,D),S,J); 1,8: dep(B,C,(),S,J); 1,9: dep(B,C,(D,E),S,J);
   1,10: dep(B,D,(A,E),S,J); 1,11: dep(B,D,(C,E),S,J); 1,12: indep(B,E,(C,),S,J);
   1,13: indep(B,E,(D,),S,J); 1,14: indep(B,E,(A,D),S,J); 1,15: indep(B,E,(C,D),S,J);
   1,16: dep(C,E,(),S,J); 1,17: dep(C,E,(D,),S,J); 1,18: dep(C,E,(A,D),S,J);
   1,19: dep(D,E,(C,),S,J) }.
:- face(A,B,C,D,E,S,J), 10 < #sum {
   1,1: dep(A,B,(C,E),S,J); 1,2: indep(A,C,(E,),S,J); 1,3: indep(A,C,(B,E),S,J);
   1,4: dep(A,D,(E,),S,J); 1,5: dep(A,D,(B,C,E),S,J); 1,6: dep(B,C,(A,D),S,J);
   1,7: dep(B,C,(E,),S,J); 1,8: dep(B,E,(A,D),S,J); 1,9: dep(C,D,(A,B),S,J);
   1,10: dep(C,E,(A,),S,J); 1,11: indep(C,E,(A,D),S,J); 1,12: indep(C,E,(A,B,D),S,J);
   1,13: dep(D,E,(A,B),S,J) }.
:- face(A,B,C,D,E,S,J), 11 < #sum {
   1,1: indep(A,B,(D,E),S,J); 1,2: indep(A,B,(C,D,E),S,J); 1,3: dep(A,C,(D,E),S,J);
   1,4: dep(A,D,(C,E),S,J); 1,5: indep(A,D,(B,C,E),S,J); 1,6: dep(A,E,(B,D),S,J);
   1,7: dep(A,E,(B,C,D),S,J); 1,8: indep(B,C,(A,D),S,J); 1,9: dep(B,C,(D,E),S,J);
   1,10: dep(B,D,(C,E),S,J); 1,11: indep(B,D,(A,C,E),S,J); 1,12: dep(B,E,(A,C,D),S,J);
   1,13: dep(C,D,(A,B,E),S,J); 1,14: dep(C,E,(A,B,D),S,J); 1,15: dep(D,E,(A,B,C),S,J) }.
:- face(A,B,C,D,E,S,J), 7 < #sum {
   1,1: dep(A,B,(C,D,E),S,J); 1,2: dep(A,E,(B,C,D),S,J); 1,3: indep(B,C,(E,),S,J);
   1,4: indep(B,D,(E,),S,J); 1,5: dep(B,D,(C,E),S,J); 1,6: dep(B,E,(),S,J);
   1,7: dep(B,E,(A,),S,J); 1,8: indep(B,E,(C,D),S,J); 1,9: indep(B,E,(A,C,D),S,J);
   1,10: dep(C,D,(E,),S,J) }.
:- face(A,B,C,D,E,S,J),
   dep(A,E,(C,D),S,J), dep(B,D,(),S,J), indep(B,D,(A,E),S,J),
   indep(B,E,(C,D),S,J), dep(C,D,(A,B,E),S,J).
:- face(A,B,C,D,E,S,J), 18 < #sum {
   1,1: indep(A,B,(D,),S,J); 1,2: indep(A,B,(C,D),S,J); 1,3: dep(A,B,(E,),S,J);
   1,4: dep(A,C,(D,),S,J); 1,5: dep(A,D,(B,E),S,J); 1,6: dep(A,E,(B,D),S,J);
   1,7: dep(A,E,(B,C,D),S,J); 1,8: dep(B,C,(A,D),S,J); 1,9: dep(B,C,(E,),S,J);
   1,10: dep(B,C,(A,E),S,J); 1,11: dep(B,D,(A,),S,J); 1,12: dep(B,D,(C,),S,J);
   1,13: indep(B,D,(A,C),S,J); 1,14: indep(B,D,(E,),S,J); 1,15: indep(B,D,(A,E),S,J);
   1,16: indep(B,D,(C,E),S,J); 1,17: dep(B,E,(),S,J); 1,18: dep(B,E,(A,C),S,J);
   1,19: dep(C,D,(E,),S,J); 1,20: dep(C,D,(A,B,E),S,J); 1,21: dep(D,E,(),S,J);
   1,22: dep(D,E,(C,),S,J); 1,23: dep(D,E,(A,B,C),S,J) }.
:- face(A,B,C,D,E,S,J), 13 < #sum {
   1,1: dep(A,B,(C,),S,J); 1,2: dep(A,B,(E,),S,J); 1,3: dep(A,C,(),S,J);
   1,4: dep(A,C,(B,D),S,J); 1,5: indep(B,C,(),S,J); 1,6: indep(B,C,(A,),S,J);
   1,7: indep(B,C,(D,),S,J); 1,8: indep(B,C,(E,),S,J); 1,9: dep(B,D,(C,),S,J);
   1,10: dep(B,D,(C,E),S,J); 1,11: dep(B,E,(C,),S,J); 1,12: dep(B,E,(A,C),S,J);
   1,13: dep(B,E,(C,D),S,J); 1,14: dep(C,D,(),S,J); 1,15: dep(C,D,(A,B),S,J);
   1,16: dep(C,E,(),S,J) }.
:- face(A,B,C,D,E,S,J), class(sigma), 22 < #sum {
   1,1: dep(A,B,(D,E),S,J); 1,2: dep(A,D,(),S,J); 1,3: dep(A,D,(C,),S,J);
   1,4: dep(A,D,(B,C),S,J); 1,5: dep(A,D,(B,E),S,J); 1,6: dep(A,E,(),S,J);
   1,7: dep(A,E,(B,D),S,J); 1,8: dep(A,E,(B,C,D),S,J); 2,9: dep(B,D,(),S,J);
   1,10: dep(B,D,(A,),S,J); 1,11: dep(B,D,(C,),S,J); 1,12: indep(B,D,(E,),S,J);
   1,13: dep(B,D,(A,C,E),S,J); 1,14: dep(B,E,(D,),S,J); 1,15: dep(B,E,(A,D),S,J);
   1,16: dep(C,D,(),S,J); 1,17: dep(C,D,(A,),S,J); 1,18: dep(C,D,(B,E),S,J);
   1,19: dep(C,D,(A,B,E),S,J); 1,20: dep(C,E,(D,),S,J); 1,21: dep(C,E,(A,B,D),S,J);
   1,22: indep(D,E,(),S,J); 1,23: indep(D,E,(A,),S,J); 1,24: indep(D,E,(B,),S,J);
   1,25: indep(D,E,(A,B),S,J); 1,26: indep(D,E,(C,),S,J); 1,27: indep(D,E,(A,B,C),S,J) }.
:- face(A,B,C,D,E,S,J), class(sigma), 13 < #sum {
   1,1: indep(A,B,(D,),S,J); 1,2: dep(A,B,(C,E),S,J); 1,3: indep(A,B,(C,D,E),S,J);
   1,4: dep(A,C,(B,D),S,J); 1,5: dep(A,C,(D,E),S,J); 1,6: indep(A,D,(C,E),S,J);
   1,7: dep(A,E,(D,),S,J); 1,8: dep(B,C,(A,D),S,J); 1,9: dep(B,C,(A,D,E),S,J);
   1,10: dep(B,D,(),S,J); 1,11: indep(B,D,(A,),S,J); 1,12: indep(B,D,(A,E),S,J);
   1,13: dep(B,D,(C,E),S,J); 1,14: indep(B,D,(A,C,E),S,J); 1,15: dep(B,E,(A,D),S,J);
   1,16: dep(C,D,(A,),S,J); 1,17: dep(C,D,(A,E),S,J); 1,18: dep(D,E,(A,B),S,J) }.
:- face(A,B,C,D,E,S,J), class(sigma), 26 < #sum {
   1,1: dep(A,B,(C,),S,J); 1,2: dep(A,B,(D,),S,J); 1,3: dep(A,B,(C,E),S,J);
   1,4: dep(A,B,(D,E),S,J); 1,5: dep(A,C,(),S,J); 1,6: dep(A,C,(B,),S,J);
   1,7: dep(A,C,(E,),S,J); 1,8: dep(A,C,(B,E),S,J); 1,9: indep(A,D,(B,),S,J);
   1,10: indep(A,D,(C,),S,J); 1,11: indep(A,D,(B,C),S,J); 1,12: indep(A,D,(E,),S,J);
   1,13: indep(A,D,(B,E),S,J); 1,14: indep(A,D,(C,E),S,J); 1,15: indep(A,D,(B,C,E),S,J);
   1,16: dep(A,E,(),S,J); 1,17: dep(A,E,(B,C),S,J); 1,18: dep(A,E,(B,D),S,J);
   1,19: dep(A,E,(C,D),S,J); 1,20: dep(B,C,(A,D,E),S,J); 1,21: dep(B,D,(A,),S,J);
   1,22: dep(B,D,(C,),S,J); 1,23: dep(B,D,(A,E),S,J); 1,24: dep(B,D,(A,C,E),S,J);
   1,25: dep(C,D,(A,B),S,J); 2,26: dep(C,D,(E,),S,J); 1,27: indep(C,D,(A,E),S,J);
   1,28: dep(C,D,(A,B,E),S,J); 1,29: dep(C,E,(A,D),S,J); 1,30: dep(D,E,(B,),S,J);
   1,31: dep(D,E,(C,),S,J); 1,32: dep(D,E,(B,C),S,J) }.
:- face(A,B,C,D,E,S,J), class(sigma), 22 < #sum {
   1,1: dep(A,D,(B,),S,J); 1,2: dep(A,D,(C,),S,J); 1,3: dep(A,D,(B,C),S,J);
   1,4: dep(A,D,(E,),S,J); 1,5: dep(A,E,(B,C),S,J); 1,6: dep(A,E,(B,D),S,J);
   1,7: dep(A,E,(C,D),S,J); 1,8: dep(B,D,(C,),S,J); 1,9: dep(B,D,(E,),S,J);
   1,10: dep(B,D,(A,E),S,J); 1,11: dep(B,D,(A,C,E),S,J); 1,12: dep(B,E,(C,),S,J);
   1,13: dep(B,E,(A,C),S,J); 1,14: dep(B,E,(D,),S,J); 1,15: dep(C,D,(A,B),S,J);
   1,16: dep(C,D,(E,),S,J); 1,17: dep(C,D,(A,E),S,J); 1,18: dep(C,D,(B,E),S,J);
   1,19: dep(C,E,(A,B),S,J); 1,20: dep(C,E,(D,),S,J); 1,21: dep(C,E,(B,D),S,J);
   1,22: indep(D,E,(),S,J); 1,23: indep(D,E,(B,),S,J); 1,24: indep(D,E,(A,B),S,J);
   1,25: indep(D,E,(C,),S,J); 1,26: indep(D,E,(A,C),S,J); 1,27: indep(D,E,(B,C),S,J);
   1,28: indep(D,E,(A,B,C),S,J) }.
:- face(A,B,C,D,E,S,J), class(sigma), 14 < #sum {
   1,1: dep(A,C,(B,),S,J); 1,2: dep(A,C,(D,),S,J); 1,3: dep(A,C,(E,),S,J);
   1,4: dep(A,E,(C,D),S,J); 1,5: dep(B,C,(A,),S,J); 1,6: dep(B,C,(D,),S,J);
   1,7: dep(B,C,(E,),S,J); 1,8: dep(B,C,(A,D,E),S,J); 1,9: dep(B,E,(A,),S,J);
   1,10: dep(C,D,(),S,J); 1,11: dep(C,D,(A,B),S,J); 1,12: dep(C,D,(A,E),S,J);
   1,13: indep(C,E,(),S,J); 1,14: indep(C,E,(A,B),S,J); 1,15: indep(C,E,(D,),S,J);
   1,16: indep(C,E,(A,D),S,J); 1,17: dep(D,E,(),S,J) }.
:- face(A,B,C,D,E,S,J), class(sigma), 12 < #sum {
   1,1: dep(A,D,(),S,J); 1,2: dep(A,D,(B,),S,J); 1,3: indep(A,D,(C,),S,J);
   1,4: dep(A,D,(B,E),S,J); 1,5: indep(A,D,(B,C,E),S,J); 1,6: dep(A,E,(C,D),S,J);
   1,7: dep(B,C,(A,D),S,J); 1,8: dep(B,D,(A,C),S,J); 1,9: indep(C,D,(A,),S,J);
   1,10: indep(C,D,(A,B),S,J); 1,11: indep(C,D,(A,B,E),S,J); 1,12: dep(C,E,(A,B),S,J);
   1,13: dep(C,E,(A,D),S,J); 1,14: dep(D,E,(A,B),S,J); 1,15: dep(D,E,(A,C),S,J);
   1,16: dep(D,E,(B,C),S,J) }.

% --- 5 variables, with ancestry ---

:- face(A,B,C,D,E,S,J), 13 < #sum {
   1,1: dep(A,B,(),S,J); 1,2: dep(A,B,(E,),S,J); 1,3: indep(A,C,(),S,J);
   1,4: indep(A,C,(B,),S,J); 1,5: indep(A,C,(E,),S,J); 1,6: dep(A,D,(),S,J);
   1,7: dep(A,D,(B,C),S,J); 1,8: dep(A,D,(C,E),S,J); 1,9: dep(A,E,(C,),S,J);
   1,10: dep(B,C,(A,),S,J); 1,11: dep(B,C,(A,E),S,J); 1,12: dep(C,D,(),S,J);
   1,13: dep(C,D,(B,),S,J); 1,14: dep(C,D,(A,E),S,J); 1,15: dep(C,E,(),S,J);
   1,16: above(D,(A,C),S,J) }.
:- face(A,B,C,D,E,S,J), 8 < #sum {
   1,1: dep(A,B,(C,D),S,J); 1,2: dep(A,B,(D,E),S,J); 1,3: dep(A,D,(B,E),S,J);
   1,4: dep(A,E,(B,C,D),S,J); 1,5: dep(B,C,(D,E),S,J); 1,6: indep(B,D,(E,),S,J);
   1,7: indep(B,E,(C,D),S,J); 1,8: dep(C,D,(B,E),S,J); 1,9: dep(C,E,(D,),S,J);
   1,10: above(A,(B,D,E),S,J) }.
:- face(A,B,C,D,E,S,J), 12 < #sum {
   1,1: dep(A,C,(B,),S,J); 1,2: dep(A,E,(B,),S,J); 1,3: dep(B,C,(A,),S,J);
   1,4: dep(B,C,(D,),S,J); 1,5: dep(B,E,(A,),S,J); 1,6: dep(B,E,(C,D),S,J);
   1,7: dep(C,D,(A,B),S,J); 1,8: dep(C,D,(B,E),S,J); 1,9: dep(C,E,(),S,J);
   1,10: indep(C,E,(B,),S,J); 1,11: indep(C,E,(A,B),S,J); 1,12: indep(C,E,(B,D),S,J);
   1,13: dep(D,E,(B,C),S,J); 1,14: dep(D,E,(A,B,C),S,J); 1,15: not above(B,(C,E),S,J) }.
:- face(A,B,C,D,E,S,J), 4 < #sum {
   1,1: indep(A,B,(C,),S,J); 1,2: dep(A,D,(C,),S,J); 1,3: dep(B,D,(A,C),S,J);
   1,4: above(D,(A,B),S,J); 1,5: not above(D,(A,B,E),S,J); 1,6: above(D,(A,B,C,E),S,J) }.
:- face(A,B,C,D,E,S,J), 7 < #sum {
   1,1: dep(A,B,(C,D),S,J); 1,2: dep(A,E,(C,D),S,J); 1,3: dep(B,E,(),S,J);
   1,4: dep(B,E,(A,),S,J); 1,5: dep(B,E,(C,),S,J); 1,6: dep(B,E,(A,C),S,J);
   1,7: indep(B,E,(C,D),S,J); 1,8: indep(B,E,(A,C,D),S,J); 1,9: not above(D,(B,E),S,J) }.
:- face(A,B,C,D,E,S,J), 18 < #sum {
   1,1: dep(A,B,(C,E),S,J); 1,2: dep(A,B,(D,E),S,J); 1,3: dep(A,D,(B,E),S,J);
   1,4: dep(A,D,(C,E),S,J); 1,5: dep(B,C,(E,),S,J); 1,6: dep(B,C,(A,E),S,J);
   1,7: indep(B,D,(E,),S,J); 1,8: indep(B,D,(A,E),S,J); 1,9: indep(B,D,(C,E),S,J);
   1,10: indep(B,D,(A,C,E),S,J); 1,11: dep(B,E,(),S,J); 1,12: dep(B,E,(C,),S,J);
   1,13: dep(B,E,(A,C),S,J); 1,14: dep(B,E,(A,D),S,J); 1,15: dep(C,D,(E,),S,J);
   1,16: dep(C,D,(A,B,E),S,J); 1,17: dep(D,E,(),S,J); 1,18: dep(D,E,(A,B),S,J);
   1,19: dep(D,E,(C,),S,J); 1,20: dep(D,E,(A,B,C),S,J); 1,21: above(C,(B,D,E),S,J);
   1,22: not above(C,(A,B,D,E),S,J); 1,23: not above(E,(A,B,C,D),S,J) }.
:- face(A,B,C,D,E,S,J), 8 < #sum {
   1,1: dep(A,B,(C,D,E),S,J); 1,2: dep(A,C,(B,D),S,J); 1,3: dep(A,E,(),S,J);
   1,4: dep(A,E,(C,),S,J); 1,5: dep(A,E,(D,),S,J); 1,6: indep(A,E,(B,D),S,J);
   1,7: indep(A,E,(B,C,D),S,J); 1,8: dep(B,E,(C,D),S,J); 1,9: dep(C,E,(A,B,D),S,J);
   1,10: not above(B,(A,E),S,J) }.
:- face(A,B,C,D,E,S,J), 13 < #sum {
   1,1: dep(A,B,(D,),S,J); 1,2: dep(A,B,(E,),S,J); 1,3: dep(A,C,(B,D),S,J);
   1,4: dep(A,C,(E,),S,J); 1,5: dep(A,C,(B,D,E),S,J); 1,6: indep(A,D,(B,),S,J);
   1,7: indep(A,D,(E,),S,J); 1,8: indep(A,D,(B,E),S,J); 1,9: dep(A,E,(),S,J);
   1,10: dep(A,E,(B,),S,J); 1,11: dep(B,D,(A,E),S,J); 1,12: dep(C,D,(B,),S,J);
   1,13: dep(C,D,(E,),S,J); 1,14: dep(C,D,(B,E),S,J); 1,15: dep(D,E,(A,B),S,J);
   1,16: above(C,(A,D),S,J) }.
:- face(A,B,C,D,E,S,J), 15 < #sum {
   1,1: dep(A,B,(C,D,E),S,J); 1,2: dep(A,D,(B,C,E),S,J); 1,3: dep(A,E,(B,C),S,J);
   1,4: dep(A,E,(C,D),S,J); 1,5: dep(B,C,(A,D),S,J); 1,6: dep(B,C,(E,),S,J);
   1,7: dep(B,C,(A,E),S,J); 2,8: dep(B,D,(A,C),S,J); 1,9: indep(B,D,(C,E),S,J);
   1,10: indep(B,D,(A,C,E),S,J); 1,11: indep(B,E,(A,C),S,J); 1,12: indep(B,E,(A,C,D),S,J);
   1,13: dep(C,D,(A,E),S,J); 1,14: dep(C,D,(B,E),S,J); 1,15: dep(C,E,(A,),S,J);
   1,16: dep(C,E,(A,D),S,J); 1,17: dep(D,E,(A,C),S,J); 1,18: not above(C,(A,B,D,E),S,J) }.
:- face(A,B,C,D,E,S,J), 11 < #sum {
   1,1: dep(A,C,(D,),S,J); 1,2: dep(A,C,(B,D,E),S,J); 1,3: dep(A,E,(B,D),S,J);
   1,4: dep(B,C,(D,),S,J); 1,5: dep(B,C,(A,D),S,J); 1,6: dep(B,E,(A,D),S,J);
   1,7: dep(C,E,(),S,J); 1,8: dep(C,E,(A,),S,J); 1,9: dep(C,E,(B,),S,J);
   1,10: dep(C,E,(A,B),S,J); 1,11: indep(C,E,(A,D),S,J); 1,12: indep(C,E,(B,D),S,J);
   1,13: indep(C,E,(A,B,D),S,J); 1,14: not above(D,(C,E),S,J) }.
:- face(A,B,C,D,E,S,J), 7 < #sum {
   1,1: dep(A,B,(),S,J); 1,2: indep(A,B,(D,E),S,J); 1,3: dep(A,C,(D,E),S,J);
   1,4: dep(B,C,(A,),S,J); 1,5: dep(B,C,(D,E),S,J); 1,6: indep(B,D,(A,),S,J);
   1,7: dep(C,D,(A,),S,J); 1,8: dep(D,E,(A,B),S,J); 1,9: above(C,(A,B,D),S,J) }.
:- face(A,B,C,D,E,S,J), 21 < #sum {
   1,1: dep(A,B,(D,),S,J); 1,2: dep(A,B,(D,E),S,J); 1,3: dep(A,D,(),S,J);
   1,4: dep(A,D,(B,E),S,J); 1,5: dep(A,E,(B,D),S,J); 1,6: dep(B,C,(D,),S,J);
   1,7: dep(B,C,(A,D),S,J); 1,8: dep(B,C,(E,),S,J); 1,9: dep(B,C,(A,E),S,J);
   1,10: indep(B,D,(),S,J); 1,11: indep(B,D,(A,),S,J); 1,12: indep(B,D,(E,),S,J);
   1,13: indep(B,D,(A,E),S,J); 1,14: dep(B,E,(D,),S,J); 1,15: dep(B,E,(A,D),S,J);
   1,16: dep(C,D,(B,),S,J); 1,17: dep(C,D,(A,B),S,J); 1,18: dep(C,D,(B,E),S,J);
   1,19: dep(C,D,(A,B,E),S,J); 1,20: dep(C,E,(B,D),S,J); 2,21: dep(D,E,(),S,J);
   1,22: dep(D,E,(A,),S,J); 1,23: indep(D,E,(B,),S,J); 1,24: above(C,(B,D),S,J);
   1,25: above(E,(B,D),S,J); 1,26: not above(E,(A,B,D),S,J) }.
:- face(A,B,C,D,E,S,J), 10 < #sum {
   1,1: dep(A,B,(C,),S,J); 1,2: dep(A,C,(B,),S,J); 1,3: dep(A,E,(B,C),S,J);
   1,4: dep(B,D,(C,),S,J); 1,5: dep(B,D,(A,C,E),S,J); 1,6: indep(B,E,(C,),S,J);
   1,7: indep(B,E,(A,C),S,J); 1,8: dep(C,D,(B,),S,J); 1,9: dep(C,E,(),S,J);
   1,10: indep(C,E,(B,),S,J); 1,11: dep(D,E,(B,C),S,J); 1,12: dep(D,E,(A,B,C),S,J);
   1,13: above(D,(B,C,E),S,J) }.
:- face(A,B,C,D,E,S,J), 12 < #sum {
   1,1: dep(A,B,(C,D,E),S,J); 1,2: dep(A,C,(D,),S,J); 1,3: dep(A,C,(B,D),S,J);
   1,4: indep(A,C,(D,E),S,J); 1,5: indep(A,C,(B,D,E),S,J); 1,6: dep(A,D,(E,),S,J);
   1,7: dep(A,D,(B,E),S,J); 1,8: dep(B,C,(A,D,E),S,J); 1,9: dep(B,E,(A,D),S,J);
   1,10: dep(C,D,(A,E),S,J); 1,11: dep(C,D,(A,B,E),S,J); 1,12: indep(C,E,(A,D),S,J);
   1,13: indep(C,E,(A,B,D),S,J); 1,14: dep(D,E,(A,C),S,J); 1,15: dep(D,E,(A,B,C),S,J);
   1,16: not above(D,(A,B,C,E),S,J) }.
:- face(A,B,C,D,E,S,J), 10 < #sum {
   1,1: indep(A,C,(),S,J); 1,2: dep(A,C,(B,),S,J); 1,3: indep(A,C,(E,),S,J);
   1,4: dep(A,D,(),S,J); 1,5: dep(A,D,(C,E),S,J); 1,6: dep(A,E,(C,),S,J);
   1,7: indep(B,C,(A,),S,J); 1,8: dep(B,D,(A,C),S,J); 1,9: dep(B,E,(A,),S,J);
   1,10: dep(C,D,(A,),S,J); 1,11: dep(C,D,(A,E),S,J); 1,12: dep(C,E,(A,),S,J);
   1,13: above(D,(A,C),S,J) }.
:- face(A,B,C,D,E,S,J), 8 < #sum {
   1,1: dep(A,B,(D,E),S,J); 1,2: dep(A,C,(B,D,E),S,J); 1,3: indep(B,C,(D,E),S,J);
   1,4: indep(B,C,(A,D,E),S,J); 1,5: dep(B,D,(E,),S,J); 1,6: dep(B,D,(A,E),S,J);
   1,7: dep(C,D,(E,),S,J); 1,8: dep(C,D,(A,B,E),S,J); 1,9: above(D,(C,),S,J);
   1,10: not above(D,(A,B,C),S,J); 1,11: not above(D,(C,E),S,J) }.
:- face(A,B,C,D,E,S,J), 14 < #sum {
   1,1: dep(A,B,(C,D),S,J); 1,2: dep(A,E,(C,D),S,J); 1,3: dep(B,C,(A,E),S,J);
   1,4: dep(B,C,(D,E),S,J); 1,5: dep(B,C,(A,D,E),S,J); 1,6: dep(B,D,(C,),S,J);
   1,7: dep(B,D,(A,C),S,J); 1,8: indep(B,E,(A,C),S,J); 1,9: indep(B,E,(C,D),S,J);
   1,10: indep(B,E,(A,C,D),S,J); 1,11: dep(C,E,(A,B),S,J); 1,12: dep(C,E,(D,),S,J);
   1,13: dep(C,E,(A,B,D),S,J); 1,14: dep(D,E,(C,),S,J); 1,15: dep(D,E,(A,B,C),S,J);
   1,16: not above(C,(A,B,E),S,J); 1,17: above(D,(A,B,E),S,J); 1,18: not above(D,(A,B,C,E),S,J) }.
:- face(A,B,C,D,E,S,J), 10 < #sum {
   1,1: dep(A,B,(),S,J); 1,2: dep(A,C,(B,),S,J); 1,3: dep(A,C,(B,D),S,J);
   1,4: indep(B,C,(),S,J); 1,5: indep(B,C,(A,),S,J); 1,6: indep(B,C,(D,),S,J);
   1,7: dep(B,C,(E,),S,J); 1,8: dep(B,C,(A,E),S,J); 1,9: dep(B,C,(D,E),S,J);
   1,10: dep(B,D,(C,),S,J); 1,11: dep(C,D,(A,),S,J); 1,12: dep(C,D,(B,),S,J);
   1,13: above(E,(B,C),S,J) }.
:- face(A,B,C,D,E,S,J), 15 < #sum {
   1,1: dep(A,B,(D,),S,J); 1,2: dep(A,B,(C,E),S,J); 1,3: dep(A,B,(C,D,E),S,J);
   1,4: indep(A,C,(B,D),S,J); 1,5: indep(A,C,(B,E),S,J); 1,6: indep(A,C,(B,D,E),S,J);
   1,7: dep(A,D,(B,C,E),S,J); 1,8: dep(A,E,(B,D),S,J); 1,9: dep(B,C,(A,D),S,J);
   1,10: dep(B,C,(E,),S,J); 1,11: dep(B,C,(A,D,E),S,J); 1,12: dep(B,E,(A,C,D),S,J);
   1,13: dep(C,D,(B,),S,J); 1,14: dep(C,D,(B,E),S,J); 1,15: dep(C,E,(A,B),S,J);
   2,16: dep(C,E,(B,D),S,J); 1,17: indep(C,E,(A,B,D),S,J); 1,18: not above(B,(A,C,D,E),S,J) }.
:- face(A,B,C,D,E,S,J), 13 < #sum {
   1,1: dep(A,B,(),S,J); 1,2: dep(A,B,(E,),S,J); 1,3: indep(A,C,(),S,J);
   1,4: indep(A,C,(B,),S,J); 1,5: indep(A,C,(E,),S,J); 1,6: indep(A,C,(B,E),S,J);
   1,7: dep(A,E,(),S,J); 1,8: dep(A,E,(B,),S,J); 1,9: dep(B,C,(),S,J);
   1,10: dep(B,C,(A,E),S,J); 2,11: dep(C,E,(A,),S,J); 1,12: indep(C,E,(B,),S,J);
   2,13: dep(C,E,(A,B),S,J); 1,14: not above(A,(B,D,E),S,J); 1,15: above(A,(B,C,D,E),S,J);
   1,16: above(B,(A,C),S,J); 1,17: not above(B,(A,C,E),S,J) }.
:- face(A,B,C,D,E,S,J), 14 < #sum {
   1,1: dep(A,B,(C,),S,J); 1,2: dep(A,B,(E,),S,J); 1,3: indep(A,C,(),S,J);
   1,4: indep(A,C,(B,),S,J); 1,5: dep(A,C,(D,),S,J); 1,6: dep(A,C,(B,D),S,J);
   1,7: indep(A,C,(E,),S,J); 1,8: indep(A,C,(B,E),S,J); 1,9: dep(A,C,(D,E),S,J);
   1,10: dep(A,C,(B,D,E),S,J); 1,11: dep(A,E,(B,),S,J); 1,12: dep(A,E,(C,),S,J);
   1,13: dep(B,C,(),S,J); 1,14: dep(B,C,(A,E),S,J); 1,15: dep(C,E,(A,),S,J);
   1,16: dep(C,E,(A,B),S,J); 1,17: above(B,(A,C),S,J); 1,18: not above(B,(A,C,E),S,J);
   1,19: above(D,(A,C),S,J) }.
:- face(A,B,C,D,E,S,J), 15 < #sum {
   1,1: dep(A,B,(E,),S,J); 1,2: dep(A,C,(),S,J); 1,3: indep(A,C,(B,),S,J);
   1,4: dep(A,C,(D,),S,J); 1,5: indep(A,C,(B,D),S,J); 1,6: indep(A,C,(B,E),S,J);
   1,7: dep(A,C,(D,E),S,J); 1,8: indep(A,C,(B,D,E),S,J); 1,9: dep(A,D,(B,),S,J);
   1,10: dep(A,D,(B,C,E),S,J); 1,11: dep(A,E,(B,),S,J); 1,12: dep(A,E,(B,C,D),S,J);
   1,13: dep(B,C,(E,),S,J); 1,14: dep(C,D,(B,),S,J); 1,15: dep(C,D,(A,B,E),S,J);
   1,16: dep(C,E,(B,),S,J); 1,17: dep(C,E,(B,D),S,J); 1,18: not above(B,(A,C,D),S,J);
   1,19: above(E,(A,B),S,J); 1,20: not above(E,(A,B,D),S,J) }.
:- face(A,B,C,D,E,S,J), 13 < #sum {
   1,1: indep(A,B,(C,),S,J); 1,2: indep(A,B,(C,D),S,J); 1,3: indep(A,B,(C,E),S,J);
   1,4: dep(A,C,(B,),S,J); 1,5: dep(A,C,(B,D),S,J); 1,6: dep(A,C,(B,E),S,J);
   1,7: dep(A,D,(B,C),S,J); 1,8: dep(A,E,(B,C),S,J); 1,9: dep(B,C,(),S,J);
   1,10: dep(B,C,(A,D),S,J); 1,11: dep(B,C,(A,E),S,J); 1,12: dep(B,D,(A,C),S,J);
   1,13: dep(B,D,(C,E),S,J); 1,14: dep(B,E,(C,),S,J); 1,15: dep(B,E,(C,D),S,J);
   1,16: not above(C,(A,B,D,E),S,J) }.
:- face(A,B,C,D,E,S,J), 8 < #sum {
   1,1: dep(A,B,(),S,J); 1,2: dep(A,B,(E,),S,J); 1,3: dep(A,C,(B,),S,J);
   1,4: dep(A,C,(B,E),S,J); 1,5: indep(B,C,(A,),S,J); 1,6: indep(B,C,(A,E),S,J);
   1,7: dep(B,E,(A,C),S,J); 1,8: dep(C,E,(A,),S,J); 1,9: not above(A,(B,C,D),S,J);
   1,10: above(E,(B,C,D),S,J); 1,11: not above(E,(A,B,C,D),S,J) }.
:- face(A,B,C,D,E,S,J), class(acyclic), 19 < #sum {
   1,1: indep(A,B,(C,E),S,J); 2,2: dep(A,B,(D,E),S,J); 2,3: indep(A,B,(C,D,E),S,J);
   1,4: indep(A,D,(E,),S,J); 1,5: dep(A,E,(),S,J); 1,6: dep(A,E,(B,),S,J);
   1,7: dep(A,E,(C,),S,J); 2,8: dep(A,E,(C,D),S,J); 1,9: dep(B,D,(C,E),S,J);
   1,10: dep(B,E,(A,),S,J); 2,11: dep(B,E,(A,C),S,J); 2,12: dep(B,E,(C,D),S,J);
   1,13: dep(C,D,(E,),S,J); 1,14: dep(D,E,(),S,J); 1,15: dep(D,E,(C,),S,J);
   2,16: not above(E,(A,B),S,J); 1,17: not above(E,(A,D),S,J) }.
:- face(A,B,C,D,E,S,J), class(acyclic), 13 < #sum {
   1,1: indep(A,B,(E,),S,J); 1,2: indep(A,B,(C,E),S,J); 1,3: indep(A,B,(D,E),S,J);
   1,4: dep(A,C,(B,E),S,J); 1,5: dep(A,D,(E,),S,J); 1,6: dep(A,E,(),S,J);
   1,7: dep(A,E,(B,C),S,J); 1,8: dep(A,E,(D,),S,J); 1,9: dep(B,C,(A,E),S,J);
   1,10: dep(B,C,(A,D,E),S,J); 1,11: dep(B,D,(A,E),S,J); 1,12: dep(B,D,(A,C,E),S,J);
   1,13: dep(B,E,(A,),S,J); 1,14: dep(B,E,(A,C),S,J); 1,15: dep(B,E,(A,D),S,J);
   1,16: not above(E,(A,B),S,J) }.
:- face(A,B,C,D,E,S,J), class(sigma), 4 < #sum {
   1,1: above(B,(),S,J); 1,2: not above(B,(C,),S,J); 1,3: above(B,(D,),S,J);
   1,4: not above(B,(C,D),S,J); 1,5: not above(B,(A,E),S,J); 1,6: above(B,(C,E),S,J);
   1,7: not above(B,(D,E),S,J); 1,8: above(B,(A,C,D,E),S,J) }.
:- face(A,B,C,D,E,S,J), class(sigma), 11 < #sum {
   1,1: dep(A,B,(C,),S,J); 1,2: dep(A,B,(D,),S,J); 1,3: dep(A,D,(B,C,E),S,J);
   1,4: dep(A,E,(B,C),S,J); 1,5: dep(A,E,(D,),S,J); 1,6: dep(B,C,(D,),S,J);
   1,7: dep(B,D,(),S,J); 1,8: dep(B,D,(C,E),S,J); 1,9: indep(B,E,(C,),S,J);
   1,10: indep(B,E,(D,),S,J); 1,11: dep(D,E,(),S,J); 1,12: dep(D,E,(C,),S,J);
   1,13: indep(D,E,(B,C),S,J); 1,14: above(A,(B,E),S,J) }.
:- face(A,B,C,D,E,S,J), class(acyclic),
   dep(A,C,(B,D),S,J), dep(A,D,(B,),S,J), dep(C,D,(A,),S,J),
   indep(C,D,(A,B),S,J), not above(A,(C,D,E),S,J).
:- face(A,B,C,D,E,S,J), class(acyclic), 13 < #sum {
   1,1: dep(A,C,(D,),S,J); 1,2: dep(A,D,(C,),S,J); 1,3: dep(B,C,(),S,J);
   1,4: dep(B,C,(A,D),S,J); 1,5: dep(B,C,(A,D,E),S,J); 1,6: dep(B,D,(),S,J);
   1,7: dep(B,D,(A,),S,J); 1,8: dep(B,D,(A,C,E),S,J); 1,9: indep(C,D,(),S,J);
   1,10: indep(C,D,(A,),S,J); 1,11: indep(C,D,(A,E),S,J); 1,12: dep(C,E,(D,),S,J);
   1,13: dep(C,E,(A,D),S,J); 1,14: dep(D,E,(),S,J); 1,15: dep(D,E,(A,C),S,J);
   1,16: above(B,(C,D),S,J) }.
:- face(A,B,C,D,E,S,J), class(acyclic), 11 < #sum {
   1,1: dep(A,B,(C,D,E),S,J); 1,2: dep(A,C,(B,E),S,J); 1,3: dep(A,C,(D,E),S,J);
   1,4: dep(A,D,(C,),S,J); 1,5: dep(A,D,(B,C),S,J); 1,6: indep(A,D,(E,),S,J);
   1,7: indep(A,D,(C,E),S,J); 1,8: indep(A,D,(B,C,E),S,J); 1,9: dep(A,E,(D,),S,J);
   1,10: dep(B,D,(C,E),S,J); 1,11: dep(C,D,(E,),S,J); 1,12: dep(C,D,(A,B,E),S,J);
   1,13: dep(D,E,(),S,J); 1,14: not above(E,(A,D),S,J) }.
:- face(A,B,C,D,E,S,J), class(acyclic), 15 < #sum {
   1,1: dep(A,C,(B,E),S,J); 1,2: dep(A,C,(B,D,E),S,J); 1,3: dep(A,E,(B,C),S,J);
   1,4: dep(A,E,(B,C,D),S,J); 1,5: dep(B,C,(A,E),S,J); 1,6: dep(B,C,(A,D,E),S,J);
   1,7: dep(B,E,(A,),S,J); 1,8: dep(B,E,(A,D),S,J); 1,9: dep(C,D,(A,),S,J);
   1,10: dep(C,D,(A,B,E),S,J); 1,11: dep(C,E,(),S,J); 1,12: indep(C,E,(A,),S,J);
   1,13: indep(C,E,(A,B),S,J); 1,14: dep(C,E,(D,),S,J); 1,15: indep(C,E,(A,D),S,J);
   1,16: indep(C,E,(A,B,D),S,J); 1,17: dep(D,E,(A,),S,J); 1,18: dep(D,E,(A,B,C),S,J);
   1,19: not above(A,(C,E),S,J) }.
:- face(A,B,C,D,E,S,J), class(acyclic), 13 < #sum {
   1,1: dep(A,B,(C,E),S,J); 1,2: dep(A,B,(C,D,E),S,J); 1,3: dep(A,C,(),S,J);
   1,4: dep(A,C,(B,),S,J); 1,5: dep(A,C,(B,D,E),S,J); 1,6: dep(A,D,(C,),S,J);
   1,7: dep(A,D,(B,C,E),S,J); 1,8: indep(A,E,(B,C),S,J); 1,9: dep(A,E,(D,),S,J);
   1,10: indep(A,E,(C,D),S,J); 1,11: indep(A,E,(B,C,D),S,J); 1,12: dep(B,E,(A,C,D),S,J);
   1,13: dep(C,E,(A,B),S,J); 1,14: dep(C,E,(B,D),S,J); 1,15: dep(D,E,(B,C),S,J);
   1,16: not above(C,(A,E),S,J) }.
:- face(A,B,C,D,E,S,J), class(acyclic), 26 < #sum {
   1,1: dep(A,B,(D,),S,J); 1,2: dep(A,B,(E,),S,J); 1,3: dep(A,B,(C,E),S,J);
   1,4: dep(A,B,(C,D,E),S,J); 1,5: dep(A,C,(E,),S,J); 1,6: dep(A,C,(B,E),S,J);
   1,7: dep(A,C,(D,E),S,J); 1,8: dep(A,C,(B,D,E),S,J); 1,9: dep(A,D,(),S,J);
   1,10: dep(A,D,(B,),S,J); 1,11: dep(A,D,(B,C),S,J); 1,12: dep(A,D,(C,E),S,J);
   1,13: indep(A,E,(),S,J); 1,14: indep(A,E,(B,),S,J); 1,15: indep(A,E,(C,),S,J);
   1,16: indep(A,E,(B,C),S,J); 1,17: indep(A,E,(D,),S,J); 1,18: indep(A,E,(B,D),S,J);
   1,19: indep(A,E,(C,D),S,J); 1,20: indep(A,E,(B,C,D),S,J); 1,21: dep(B,E,(A,),S,J);
   1,22: dep(B,E,(C,),S,J); 1,23: dep(B,E,(A,D),S,J); 1,24: dep(B,E,(A,C,D),S,J);
   1,25: dep(C,E,(A,),S,J); 1,26: dep(C,E,(A,B),S,J); 1,27: dep(C,E,(A,D),S,J);
   1,28: dep(C,E,(A,B,D),S,J); 1,29: dep(D,E,(A,),S,J); 1,30: dep(D,E,(B,),S,J);
   1,31: dep(D,E,(C,),S,J); 1,32: dep(D,E,(B,C),S,J); 1,33: above(E,(A,D),S,J);
   1,34: not above(E,(B,C,D),S,J) }.
:- face(A,B,C,D,E,S,J), class(acyclic), 17 < #sum {
   1,1: dep(A,B,(D,),S,J); 1,2: dep(A,B,(E,),S,J); 1,3: dep(A,B,(C,D,E),S,J);
   1,4: dep(A,C,(),S,J); 1,5: dep(A,C,(D,E),S,J); 1,6: indep(A,D,(),S,J);
   1,7: indep(A,D,(C,),S,J); 1,8: dep(A,D,(B,C),S,J); 1,9: indep(A,D,(E,),S,J);
   1,10: indep(A,D,(C,E),S,J); 1,11: dep(A,E,(D,),S,J); 1,12: dep(A,E,(C,D),S,J);
   1,13: dep(B,D,(A,),S,J); 1,14: dep(B,D,(E,),S,J); 1,15: dep(B,D,(C,E),S,J);
   1,16: dep(C,D,(),S,J); 1,17: dep(C,D,(A,E),S,J); 1,18: dep(D,E,(A,),S,J);
   1,19: dep(D,E,(A,C),S,J); 1,20: above(B,(A,),S,J); 1,21: not above(B,(A,C,E),S,J);
   1,22: above(B,(A,C,D,E),S,J) }.
:- face(A,B,C,D,E,S,J), class(acyclic), 9 < #sum {
   1,1: dep(A,E,(B,C,D),S,J); 1,2: dep(B,D,(),S,J); 1,3: dep(B,D,(A,C),S,J);
   1,4: indep(B,E,(D,),S,J); 1,5: dep(B,E,(A,D),S,J); 1,6: indep(B,E,(A,C,D),S,J);
   1,7: dep(C,E,(D,),S,J); 1,8: dep(D,E,(),S,J); 1,9: dep(D,E,(C,),S,J);
   1,10: dep(D,E,(A,B,C),S,J); 1,11: not above(D,(B,E),S,J) }.
:- face(A,B,C,D,E,S,J), class(acyclic), 10 < #sum {
   1,1: indep(A,B,(C,D),S,J); 1,2: indep(A,B,(C,D,E),S,J); 1,3: dep(A,C,(B,D),S,J);
   1,4: dep(A,C,(B,D,E),S,J); 1,5: dep(A,E,(C,D),S,J); 1,6: dep(B,C,(D,),S,J);
   1,7: dep(B,C,(A,D,E),S,J); 1,8: dep(B,D,(C,E),S,J); 1,9: indep(B,D,(A,C,E),S,J);
   1,10: dep(B,E,(A,C,D),S,J); 1,11: dep(C,D,(A,E),S,J); 1,12: dep(D,E,(A,C),S,J);
   1,13: not above(C,(A,B,D),S,J) }.
:- face(A,B,C,D,E,S,J), class(sigma), 9 < #sum {
   1,1: indep(A,B,(E,),S,J); 2,2: dep(A,B,(C,E),S,J); 1,3: indep(A,C,(E,),S,J);
   1,4: indep(A,C,(B,E),S,J); 1,5: dep(A,E,(),S,J); 1,6: dep(A,E,(B,C),S,J);
   1,7: dep(B,C,(A,E),S,J); 1,8: dep(B,E,(A,),S,J); 1,9: dep(C,E,(),S,J);
   1,10: dep(C,E,(B,),S,J); 1,11: not above(E,(A,B,C,D),S,J) }.
:- face(A,B,C,D,E,S,J), class(sigma), 4 < #sum {
   1,1: above(E,(),S,J); 1,2: not above(E,(A,B),S,J); 1,3: not above(E,(C,),S,J);
   1,4: above(E,(A,B,C),S,J); 1,5: not above(E,(D,),S,J); 1,6: above(E,(A,B,D),S,J);
   1,7: above(E,(C,D),S,J); 1,8: not above(E,(A,B,C,D),S,J) }.
:- face(A,B,C,D,E,S,J), class(acyclic), 11 < #sum {
   1,1: dep(B,D,(C,),S,J); 1,2: dep(B,D,(A,C),S,J); 1,3: dep(B,E,(C,D),S,J);
   1,4: dep(B,E,(A,C,D),S,J); 1,5: dep(C,D,(E,),S,J); 1,6: dep(C,D,(B,E),S,J);
   1,7: dep(C,D,(A,B,E),S,J); 1,8: dep(C,E,(D,),S,J); 1,9: dep(C,E,(B,D),S,J);
   1,10: dep(C,E,(A,B,D),S,J); 1,11: indep(D,E,(C,),S,J); 1,12: indep(D,E,(A,B,C),S,J);
   1,13: not above(C,(D,E),S,J) }.
