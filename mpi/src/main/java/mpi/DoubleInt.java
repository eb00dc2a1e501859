package mpi;

/** The layout of {@link MPI#DOUBLE_INT}. */
public final class DoubleInt extends Struct {
    private final int valueField = addDouble();
    private final int indexField = addInt();

    DoubleInt() {}

    @Override
    protected Data newData() {
        return new Data();
    }

    /** A view of one (value, index) pair. */
    public final class Data extends Struct.Data {
        private Data() {}

        public double getValue() {
            return getDouble(valueField);
        }

        public void putValue(double value) {
            putDouble(valueField, value);
        }

        public int getIndex() {
            return getInt(indexField);
        }

        public void putIndex(int index) {
            putInt(indexField, index);
        }
    }
}
