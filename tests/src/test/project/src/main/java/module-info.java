module org.example {
    requires io.oriel.mpi;
}
