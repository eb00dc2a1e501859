package io.oriel.oracle;

import io.oriel.datatype.Datatype;

/**
 * One type, as Oriel and MPICH each built it.
 *
 * @param sticky whether resizing gave it its bounds
 * @param hollow whether it was built from a type without data, which MPICH counts towards the true bounds
 */
record TypePair(Datatype type, int handle, String recipe, boolean sticky, boolean hollow) {
    @Override
    public String toString() {
        return recipe;
    }
}
