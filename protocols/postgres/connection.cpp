#include "protocols/postgres/connection.hpp"

namespace locksim::postgres {

void Connection::dial(Context& context, std::size_t host) {
  LOCKSIM_ASSERT(closed());
  host_ = host;
  id_ = context.connect(this->host(), sql_port);
  timer_ = context.set_timer(options_.login_timeout, Timeout{id_});
}

void Connection::close(Context& context) {
  context.close(id_);
  context.cancel(timer_);
  ready_ = false;
}

void Connection::send(Context& context, sim::Payload message, Duration timeout) {
  LOCKSIM_ASSERT(ready_);
  context.send(id_, std::move(message));
  if (timeout > 0s) timer_ = context.set_timer(timeout, Timeout{id_});
}

Connection::Event Connection::on_message(Context& context, sim::View message) {
  if (message.is<Ready>() || result_in(message) != nullptr) context.cancel(timer_);
  if (!message.is<Ready>()) return Event::none;
  ready_ = true;
  return Event::ready;
}

Connection::Event Connection::on_closed(Context& context) {
  const bool was_ready = ready_;
  close(context);
  if (was_ready) return Event::broken;
  if (host_ + 1 == options_.hosts) return Event::unreachable;
  dial(context, host_ + 1);
  return Event::none;
}

}  // namespace locksim::postgres
