/* Registers from the places that C++ has: templates, lambdas, threads and an exception's way out.
 */
#include <functional>
#include <stdexcept>
#include <thread>

extern "C" void register_buffer(void);
extern "C" void objects(void);

namespace transport
{
static volatile int calls;

struct Connection {
	virtual void open() = 0;
};

template <typename T> struct Channel : Connection {
	__attribute__((noinline)) void open() override
	{
		register_buffer();
		calls = calls + 1;
	}

	~Channel()
	{
		calls = 0;
		open();
	}
};

__attribute__((noinline)) static void refuse(const std::function<void(Connection &)> &action)
{
	Channel<float> channel;

	action(channel);
	throw std::runtime_error("refused");
}

static void connect()
{
	try {
		refuse([](Connection &connection) {
			connection.open();
			calls = calls + 1;
		});
	} catch (const std::runtime_error &) {
		Channel<int> retry;
	}
}
} // namespace transport

void objects(void)
{
	transport::connect();
	std::thread(transport::connect).join();
}
