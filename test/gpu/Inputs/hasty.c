/* Waits that do not wait. */
int cudaStreamSynchronize(void *stream) { return 0; }
int cudaEventQuery(void *event) { return 0; }
int cudaDeviceSynchronize(void) { return 0; }
