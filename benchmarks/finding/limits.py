from math import inf
def named(): return []
def bounds(name, is_proper): return (-inf, inf)
