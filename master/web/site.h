// The master's HTTP side: the page, the JSON behind it, /healthz and /metrics.
#pragma once

#include <memory>

#include "common/rpc/address.h"
#include "common/rpc/credentials.h"
#include "master/master.h"
#include "proto/control.pb.h"

namespace millrace {

class HttpServer;

struct SiteOptions {
  Address listen = {"127.0.0.1", 7071};
  bool may_move = true;  // To a free port, if that one is taken.
  Address advertised;    // Where browsers reach it, if that is not where it listens.
};

class Site {
 public:
  // Takes the port. Nothing is answered before Start.
  static absl::StatusOr<Site> Open(Master& master, const SiteOptions& options,
                                   const Credentials& credentials);
  // Serves until the process ends.
  void Start() const;

  const proto::Page& page() const { return page_; }

 private:
  std::shared_ptr<HttpServer> server_;
  Address bound_;
  proto::Page page_;
};

}  // namespace millrace
