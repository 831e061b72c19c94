# Naming the folder distributes all that it holds.
EXTRA_DIST += %D%
