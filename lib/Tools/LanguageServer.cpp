//===- LanguageServer.cpp - The work of pto-lsp-server --------------------===//
//
// MLIR's server takes a registry of dialects and nothing else, and it owns the
// standard streams. So it runs in a child process, and we stand between it and
// the editor. Documents pass our guards on their way in, and its diagnostics
// gain the verifier's on their way out. All other messages pass unchanged.
//
//===----------------------------------------------------------------------===//

#include "Tools/LanguageServer.h"

#include "Support/Error.h"
#include "Tools/EditorDiagnostics.h"

#include "mlir/Tools/mlir-lsp-server/MlirLspServerMain.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/FormatVariadic.h"

#include <csignal>
#include <sys/wait.h>
#include <unistd.h>

using namespace mlir;
using namespace mlir::pto;

namespace json = llvm::json;

/// The id of a request that no server knows. Its refusal follows all replies to
/// the messages before it, so one thread can take turns reading and writing.
static constexpr StringLiteral kMarker = "pto-lsp-server/marker";

static void send(raw_ostream &stream, const json::Value &message, bool pretty) {
  std::string text = llvm::formatv(pretty ? "{0:2}\n" : "{0}", message);
  stream << "Content-Length: " << text.size() << "\r\n\r\n" << text;
  stream.flush();
}

namespace {
/// MLIR's server, and the pipes to it.
class UpstreamServer {
public:
  ~UpstreamServer() { (void)finish(); }

  llvm::Error start(DialectRegistry &registry, StringRef log);
  /// Gives `reply` all that the server says to `message`. Fails if it ends.
  LogicalResult exchange(const json::Value &message,
                         function_ref<void(json::Value)> reply);
  /// Waits for the server, and says whether it was shut down in good order.
  LogicalResult finish();

private:
  pid_t child = -1;
  std::optional<llvm::raw_fd_ostream> requests;
  std::unique_ptr<FILE, int (*)(FILE *)> replies{nullptr, fclose};
};
} // namespace

llvm::Error UpstreamServer::start(DialectRegistry &registry, StringRef log) {
  int down[2], up[2];
  if (pipe(down) != 0 || pipe(up) != 0 || (child = fork()) < 0)
    return makeError("cannot start MLIR's language server: {0}",
                     llvm::sys::StrError());
  if (child == 0) {
    dup2(down[0], STDIN_FILENO);
    dup2(up[1], STDOUT_FILENO);
    for (int end : {down[0], down[1], up[0], up[1]})
      close(end);
    // It defines flags with the names of ours.
    llvm::cl::ResetCommandLineParser();
    std::string name = "pto-lsp-server", flag = "--log=" + log.str();
    char *arguments[] = {name.data(), flag.data(), nullptr};
    _exit(failed(MlirLspServerMain(2, arguments, registry)));
  }
  close(down[0]);
  close(up[1]);
  std::signal(SIGPIPE, SIG_IGN);
  requests.emplace(down[1], /*shouldClose=*/true);
  replies.reset(fdopen(up[0], "r"));
  return llvm::Error::success();
}

LogicalResult UpstreamServer::exchange(const json::Value &message,
                                       function_ref<void(json::Value)> reply) {
  send(*requests, message, /*pretty=*/false);
  send(*requests,
       json::Object{{"jsonrpc", "2.0"}, {"id", kMarker}, {"method", kMarker}},
       /*pretty=*/false);
  // A server that has ended shows below, as the end of its replies.
  requests->clear_error();
  llvm::lsp::JSONTransportInputOverFile input(replies.get());
  for (std::string text; succeeded(input.readMessage(text));) {
    llvm::Expected<json::Value> value = json::parse(text);
    if (!value) {
      llvm::consumeError(value.takeError());
      continue;
    }
    json::Object *object = value->getAsObject();
    if (object && object->getString("id") == kMarker)
      return success();
    reply(std::move(*value));
  }
  return failure();
}

LogicalResult UpstreamServer::finish() {
  requests.reset();
  int status = 1;
  if (child > 0)
    llvm::sys::RetryAfterSignal(-1, waitpid, std::exchange(child, -1), &status,
                                0);
  return success(status == 0);
}

/// Where `message` has the new text of a document. MLIR's server asks for all
/// of it at each change.
static json::Value *findText(json::Object &message) {
  std::optional<StringRef> method = message.getString("method");
  json::Object *params = message.getObject("params"), *holder = nullptr;
  if (params && method == "textDocument/didOpen")
    holder = params->getObject("textDocument");
  if (params && method == "textDocument/didChange")
    if (json::Array *changes = params->getArray("contentChanges");
        changes && changes->size() == 1)
      holder = changes->front().getAsObject();
  json::Value *text = holder ? holder->get("text") : nullptr;
  return text && text->getAsString() ? text : nullptr;
}

namespace {
/// One version of a document, as the tools would read it.
struct Document {
  explicit Document(StringRef bytes) : text(decodeText(bytes)) {
    // The editor counts a byte-order mark that it sends as a column.
    if (bytes.starts_with("\xEF\xBB\xBF"))
      text.insert(0, " ");
    refusal = text.size() <= kMaxInputBytes
                  ? checkText(text)
                  : TextFault{1, 1,
                              llvm::formatv("this is larger than the limit of "
                                            "{0} MiB",
                                            kMaxInputBytes >> 20)};
  }

  /// If `reply` has the diagnostics of the document, adds ours.
  void complete(json::Value &reply, const DialectRegistry &registry) {
    json::Object *message = reply.getAsObject();
    if (!message ||
        message->getString("method") != "textDocument/publishDiagnostics")
      return;
    json::Object &params = *message->getObject("params");
    json::Array &diagnostics = *params.getArray("diagnostics");
    auto parsed = llvm::lsp::URIForFile::fromURI(*params.getString("uri"));
    if (!parsed)
      return llvm::consumeError(parsed.takeError());
    found = refusal ? std::vector{describeRefusal(*refusal, text)}
                    : findOrderingFaults(*parsed, text, registry);
    for (const llvm::lsp::Diagnostic &diagnostic : found)
      diagnostics.push_back(diagnostic);
  }

  std::string text;
  std::optional<TextFault> refusal;
  /// Kept here, since their JSON borrows strings from them.
  std::vector<llvm::lsp::Diagnostic> found;
};
} // namespace

static llvm::Expected<json::Value> parseMessage(StringRef text) {
  if (std::optional<TextFault> fault = checkText(text))
    return makeError("{0}", fault->message);
  return json::parse(text);
}

llvm::Error pto::runLanguageServer(DialectRegistry &registry,
                                   const LanguageServerOptions &options) {
  UpstreamServer server;
  if (llvm::Error error = server.start(registry, options.log))
    return error;
  if (options.inputStyle == llvm::lsp::JSONStreamStyle::Delimited)
    llvm::lsp::URIForFile::registerSupportedScheme("test");

  llvm::lsp::JSONTransportInputOverFile input(stdin, options.inputStyle);
  for (std::string text; !input.isEndOfInput() && !input.hasError();) {
    if (failed(input.readMessage(text)) || StringRef(text).trim().empty())
      continue;
    llvm::Expected<json::Value> message = parseMessage(text);
    if (!message) {
      llvm::errs() << "ignoring a message that is not JSON: "
                   << toString(message.takeError()) << "\n";
      continue;
    }
    json::Object *object = message->getAsObject();
    std::optional<Document> document;
    if (json::Value *contents = object ? findText(*object) : nullptr) {
      document.emplace(*contents->getAsString());
      *contents = document->refusal ? "" : document->text;
    }
    auto reply = [&](json::Value value) {
      if (document)
        document->complete(value, registry);
      send(llvm::outs(), value, options.pretty);
    };
    if (succeeded(server.exchange(*message, reply)))
      continue;
    if (succeeded(server.finish()))
      return llvm::Error::success();
    return makeError("MLIR's language server ended without a 'shutdown'");
  }
  return makeError("the editor left without an 'exit'");
}
