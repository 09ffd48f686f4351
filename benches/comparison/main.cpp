// fuzzy PROGRAM.ws HISTORY.csv TICKS
//
// Checks fuzzylite against the history that `ws run` wrote, and prints its median nanoseconds for a rule.
#include <chrono>

#include "fuzzy.h"

static std::vector<Values> read_history(const char* path) {
    std::ifstream file(path);
    std::string line;
    std::getline(file, line);
    const auto names = fl::Op::split(line, ",");
    std::vector<Values> history;
    while (std::getline(file, line)) {
        const auto cells = fl::Op::split(line, ",");
        Values& values = history.emplace_back(names.size() - 1);
        for (size_t column = 1; column < names.size(); column++)
            values.at(field_named(names[column])) = std::stof(cells.at(column));
    }
    return history;
}

// The world is chaotic, and would soon magnify a difference in rounding. So each Tick starts from the values of `ws`.
// Even then, rounding now and again puts a strength on the other side of its threshold.
static bool agrees(Fuzzy& engine, const std::vector<Values>& history) {
    size_t compared = 0, different = 0;
    for (size_t tick = 1; tick < history.size(); tick++) {
        Values values = history[tick - 1];
        engine.tick(values);
        for (size_t field = 0; field < values.size(); field++, compared++)
            different += std::abs(values[field] - history[tick][field]) > 1e-4f;
    }
    std::fprintf(stderr, "%zu of %zu values differ from those of ws\n", different, compared);
    return compared > 0 && different * 10000 <= compared;
}

static int run(const std::vector<Rule>& rules, const std::vector<Values>& history, int ticks) {
    Values values = history.at(0);
    Fuzzy engine(rules, values.size());
    if (!agrees(engine, history)) return 1;
    std::vector<std::chrono::duration<double, std::nano>> times;
    while (ticks--) {
        auto started = std::chrono::steady_clock::now();
        engine.tick(values);
        times.push_back(std::chrono::steady_clock::now() - started);
    }
    std::sort(times.begin(), times.end());
    std::printf("%f\n", times.at(times.size() / 2).count() / rules.size());
    return 0;
}

int main(int count, char** words) {
    if (count != 4) return 2;
    return run(read_rules(words[1]), read_history(words[2]), std::stoi(words[3]));
}
