/* A preload that does nothing: what the loader alone charges for one. */
int bench_empty;
