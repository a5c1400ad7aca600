/* load bind|udp|tcp COUNT: repeats one operation on loopback, and prints the nanoseconds that each took, by the
 * wall clock and of CPU time. */
#include <arpa/inet.h>
#include <err.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define PORT 7000

static struct sockaddr_in address;
static int sender, receiver;

static long must(long result, const char *what)
{
    if (result < 0)
        err(EXIT_FAILURE, "%s", what);
    return result;
}

static int bound_socket(int type)
{
    const int fd = must(socket(AF_INET, type, 0), "socket");

    must(bind(fd, (const struct sockaddr *)&address, sizeof(address)), "bind");
    return fd;
}

static void socket_bind_close(void)
{
    close(bound_socket(SOCK_STREAM));
}

static void connect_pair(int type)
{
    const int on = 1;

    receiver = bound_socket(type);
    sender = must(socket(AF_INET, type, 0), "socket");
    if (type == SOCK_STREAM) {
        must(listen(receiver, 1), "listen");
        must(setsockopt(sender, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on)), "setsockopt");
        /* A reset leaves no TIME_WAIT on the port for the next run. */
        must(setsockopt(sender, SOL_SOCKET, SO_LINGER, &(struct linger){ 1, 0 }, sizeof(struct linger)), "setsockopt");
    }
    must(connect(sender, (const struct sockaddr *)&address, sizeof(address)), "connect");
    if (type == SOCK_STREAM)
        receiver = must(accept(receiver, NULL, NULL), "accept");
}

static void send_and_receive(void)
{
    char message[64] = "";

    must(send(sender, message, sizeof(message), 0), "send");
    must(recv(receiver, message, sizeof(message), MSG_WAITALL), "recv");
}

static double now_ns(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

int main(int argc, char **argv)
{
    const long count = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
    void (*operation)(void) = send_and_receive;

    if (count < 1)
        errx(2, "usage: load bind|udp|tcp COUNT");
    address =
        (struct sockaddr_in){ .sin_family = AF_INET, .sin_port = htons(PORT), .sin_addr = { htonl(INADDR_LOOPBACK) } };
    if (strcmp(argv[1], "bind") == 0)
        operation = socket_bind_close;
    else
        connect_pair(strcmp(argv[1], "udp") == 0 ? SOCK_DGRAM : SOCK_STREAM);

    const double began_ns = now_ns(CLOCK_MONOTONIC), began_cpu_ns = now_ns(CLOCK_THREAD_CPUTIME_ID);
    for (long i = 0; i < count; i++)
        operation();
    printf("%.1f %.1f\n", (now_ns(CLOCK_MONOTONIC) - began_ns) / (double)count,
           (now_ns(CLOCK_THREAD_CPUTIME_ID) - began_cpu_ns) / (double)count);
    if (sender)
        close(sender);
    return EXIT_SUCCESS;
}
