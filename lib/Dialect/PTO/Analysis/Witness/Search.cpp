//===- Search.cpp - Chooses the launches that may show a fault ------------===//

#include "Search.h"

#include "../Symbolic/Integers.h"

#include <random>
#include <set>

namespace mlir::pto::ordering {

static constexpr size_t kMaxModelsPerAlarm = 4;
static constexpr size_t kMaxModels = 96;
static constexpr size_t kNumRandomLaunches = 96;
/// In steps of a run. Most faults show early, so long runs come last.
static constexpr uint64_t kShortRun = 50'000;
static constexpr uint64_t kLongRun = 20'000'000;
static constexpr uint64_t kSolverSteps = 20'000'000;
static constexpr uint64_t kQueueSolverSteps = 400'000;

/// Wrong counts show at other ops for other arguments, and one deadlock hides
/// those after it.
static bool confirmsOfQueue(const Witness &witness, const Alarm &alarm) {
  if (witness.queueFault != alarm.queueFault)
    return false;
  if (alarm.queueFault < QueueFault::Deadlock)
    return witness.state.queue == cast<IssueNode>(alarm.node)->queue;
  return alarm.queueFault == QueueFault::Deadlock ||
         witness.at.node == alarm.node || witness.earlier.node == alarm.node;
}

bool confirms(const AnalyzedProgram &program, const Witness &witness,
              const Alarm &alarm) {
  if (alarm.kind == FaultKind::Queue || witness.kind == FaultKind::Queue)
    return confirmsOfQueue(witness, alarm);
  if (alarm.dependence)
    return witness.kind == FaultKind::Race &&
           witness.at.node->op == alarm.node->op &&
           cast<IssueNode>(witness.earlier.node)->pipe ==
               alarm.dependence->earlier->getIssue()->pipe;
  if (witness.kind == FaultKind::Race)
    return false;
  if (!alarm.flag)
    return witness.at.node->op == alarm.node->op;
  const Flag &flag = program.flags[*alarm.flag];
  return flag.src == witness.flag.src && flag.dst == witness.flag.dst &&
         (flag.name ? flag.name.getName() == witness.flag.name
                    : witness.flag.name.empty() &&
                          flag.number.value_or(witness.flag.number) ==
                              witness.flag.number);
}

namespace {

class Search {
public:
  Search(AnalyzedProgram &program, KernelNode *kernel, ArrayRef<Alarm> alarms)
      : program(program), kernel(kernel), watched(program.buffers.size()),
        open(llvm::make_pointer_range(alarms)) {
    for (const Alarm &alarm : alarms)
      if (const Touch *touch =
              alarm.dependence ? alarm.dependence->earlier : alarm.other)
        watched.set(touch->buffer);
  }

  std::vector<Witness> run(HazardFinder &finder);

private:
  void tryLaunch(const Launch &launch, uint64_t numSteps);
  void tryModels(HazardFinder &finder);
  void tryRandomLaunches();
  void tryBoundaryLaunches();
  uint64_t getShortRun() const {
    return kShortRun + 32 * (kernel->end - kernel->begin) / Program::kSpacing;
  }

  AnalyzedProgram &program;
  KernelNode *kernel;
  BitVector watched;
  SmallVector<const Alarm *> open;
  std::vector<Model> models;
  std::vector<Launch> cutShort;
  std::vector<Witness> found;
  std::set<Witness::Key> foundAt;
};

} // namespace

void Search::tryLaunch(const Launch &launch, uint64_t numSteps) {
  Budget steps(numSteps);
  Run run = runLaunch(program, kernel, launch, watched, steps);
  if (run.wasCutShort)
    cutShort.push_back(launch);
  // Races by their consumer, and the rest under null.
  DenseMap<Operation *, SmallVector<const Witness *, 1>> byOp;
  for (const Witness &witness : run.witnesses)
    byOp[witness.kind == FaultKind::Race ? witness.at.node->op : nullptr]
        .push_back(&witness);
  llvm::erase_if(open, [&](const Alarm *alarm) {
    return llvm::any_of(byOp[alarm->dependence ? alarm->node->op : nullptr],
                        [&](const Witness *witness) {
                          return confirms(program, *witness, *alarm);
                        });
  });
  for (Witness &witness : run.witnesses)
    if (foundAt.insert(witness.getKey()).second)
      found.push_back(std::move(witness));
}

void Search::tryModels(HazardFinder &finder) {
  Logic &logic = program.logic;
  Budget budget(kSolverSteps);
  for (const Alarm *alarm : SmallVector<const Alarm *>(open)) {
    size_t numWays = alarm->guard.size() + alarm->doubts.size();
    for (size_t way : llvm::seq(std::min(numWays, kMaxModelsPerAlarm))) {
      if (models.size() >= kMaxModels || budget.isExhausted())
        return;
      if (!llvm::is_contained(open, alarm))
        break;
      Constraints constraints;
      if (alarm->kind == FaultKind::Queue)
        constraints = alarm->doubts[way].example;
      else if (alarm->dependence)
        constraints =
            finder.getConstraints(*alarm->dependence, alarm->guard[way]);
      else
        Logic::appendConstraints(alarm->guard[way], constraints);
      for (Expr assumption : kernel->assumptions)
        constraints.push_back(assumption - 1);
      // Once one fault of the queues is shown, the others get less time.
      uint64_t share = alarm->kind != FaultKind::Queue ? budget.getLeft()
                       : found.empty()                 ? kQueueSolverSteps
                                                       : kQueueSolverSteps / 8;
      Budget own(share);
      std::optional<Model> model = findModel(constraints, own);
      budget.spend(share - own.getLeft());
      if (!model)
        continue;
      // Trips and variables follow from the rest.
      for (auto [number, value] : Model(*model))
        if (SymbolInfo::Kind kind =
                program.getInfo(&logic.exprs.getSymbol(number)).kind;
            kind == SymbolInfo::Kind::Trip ||
            kind == SymbolInfo::Kind::Variable ||
            kind == SymbolInfo::Kind::Past)
          model->erase(number);
      if (llvm::is_contained(models, *model))
        continue;
      models.push_back(*model);
      tryLaunch({*model}, getShortRun());
    }
  }
}

/// A model meets the conditions at the fault, but those do not say all about
/// the trips before it. Launches near the models fill that gap.
void Search::tryRandomLaunches() {
  std::mt19937_64 random(1);
  for (size_t i = 0; i < kNumRandomLaunches && !open.empty(); ++i) {
    Launch launch = {Model(), i + 1};
    Model base = models.empty() ? Model() : models[i % models.size()];
    for (Expr input : kernel->inputs) {
      const Atom *symbol = input.getAtom();
      int64_t value = base.lookup_or(symbol->parameter, 1);
      uint64_t choice = random();
      int64_t small = choice / 8 % 10;
      switch (symbol->range.hi == 1 ? 0 : choice % 8) {
      case 0:
        value = symbol->range.hi == 1 ? small % 2 : small;
        break;
      case 1:
      case 2:
        value += small;
        break;
      case 3:
        value = std::max<int64_t>(value, 1) * (small + 1);
        break;
      case 4:
        value = small << choice / 128 % 9;
        break;
      }
      launch.values[symbol->parameter] = value;
    }
    tryLaunch(launch, getShortRun());
  }
}

/// Values at which arithmetic wraps or changes its sign. The solver cannot
/// propose them where it sees only an uninterpreted function.
void Search::tryBoundaryLaunches() {
  std::mt19937_64 random(2);
  for (size_t i = 0;
       i < kNumRandomLaunches && found.empty() && !kernel->inputs.empty();
       ++i) {
    Launch launch = {models.empty() ? Model() : models[i % models.size()],
                     i + 1};
    for (Expr input : kernel->inputs) {
      const Atom *symbol = input.getAtom();
      Type type = program.getInfo(symbol).type;
      if (!type || random() % 3 == 0)
        continue;
      static constexpr unsigned exponents[] = {0,  0,  1,  2,  7, 8,
                                               15, 16, 31, 32, 63};
      uint64_t power = uint64_t(1)
                       << exponents[random() % std::size(exponents)];
      uint64_t value = (random() % 2 ? power : -power) + random() % 5 - 2;
      launch.values[symbol->parameter] = wrap(value, getBitWidth(type));
    }
    tryLaunch(launch, getShortRun() / 8);
  }
}

std::vector<Witness> Search::run(HazardFinder &finder) {
  tryModels(finder);
  if (models.empty())
    tryLaunch({Model()}, getShortRun());
  std::vector<Launch> longer = std::move(cutShort);
  if (found.empty())
    tryRandomLaunches();
  tryBoundaryLaunches();
  for (const Launch &launch : ArrayRef(longer).take_front(2))
    if (found.empty())
      tryLaunch(launch, kLongRun);
  return std::move(found);
}

std::vector<Witness> findWitnesses(AnalyzedProgram &program,
                                   HazardFinder &finder, KernelNode *kernel,
                                   ArrayRef<Alarm> alarms) {
  return Search(program, kernel, alarms).run(finder);
}

} // namespace mlir::pto::ordering
