/* Loads CUDA as the driver API's samples do: into global pointers with the functions' names. */
void *volatile cuDeviceGetAttribute;

__attribute__((constructor)) static void load_driver(void)
{
	cuDeviceGetAttribute = (void *)load_driver;
}
