#include <filesystem>
#include <string>

#include "mindrecord/tables/table_reader.h"
#include "mindrecord/tables/testing/read_bytes.h"

namespace sluice::mindrecord {
namespace {

using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

std::string Csv(std::string_view text, const TableOptions& options = {}) {
  return Summary(ReadBytes("t.csv", text, options));
}

std::vector<std::string> Notes(std::string_view text, const TableOptions& options = {}) {
  return ReadBytes("t.csv", text, options).value().notes;
}

std::string Repeat(std::string_view text, int count) {
  std::string result;
  while (count-- > 0) result += text;
  return result;
}

constexpr std::string_view kClean =
    R"(n int64, s string, x float64 | 1 "a b" 1234.5 | 2 "é" -0.25)";

TEST(CsvTest, ReadsATableAsPeopleSaveIt) {
  for (const std::string_view text : {
           "n,s,x\n1,a b,1234.5\n2,é,-0.25\n",
           "n,s,x\r\n1,a b,1234.5\r\n2,é,-0.25",
           "n,s,x\r1,a b,1234.5\r2,é,-0.25\r",
           "\ufeffn,s,x\n1,a b,1234.5\n2,é,-0.25\n",
           "\n\nn,s,x\n\n1,a b,1234.5\n  \n,,\n2,é,-0.25\n,,\n\n",
           "n;s;x\n1;a b;1234.5\n2;é;-0.25\n",
           "n;s;x\n1;a b;1234,5\n2;é;-0,25\n",
           "n;s;x\n1;a b;1.234,5\n2;é;\u22120,25\n",
           "n;s;x\n1;a b;1\u00a0234,5\n2;é;-2,5E-1\n",
           "n,s,x\n1,a b,\"1,234.5\"\n2,é,-.25\n",
           "n\ts\tx\n1\ta b\t1234.5\n2\té\t-0.25\n",
           "n|s|x\n1|a b|1234.5\n2|é|-0.25\n",
           "sep=:\nn:s:x\n1:a b:1234.5\n2:é:-0.25\n",
           " n , s , x \n 1 , \"a b\" , 1234.5\n2,\té ,-0.25 \n",
           "\"n\",\"s\",\"x\"\n\"1\",\"a b\",\"1234.5\"\n\"2\",\"é\",\"-0.25\"\n",
           "n,s,x,\n1,a b,1234.5,\n2,é,-0.25,\n",
           "n,s,x\n1,a b,1234.5,\n2,é,-0.25,\n",
           "Sales, 2024\n\nn,s,x\n1,a b,1234.5\n2,é,-0.25\n",
           "Sales,,\nBy,me,\nn,s,x\n1,a b,1234.5\n2,é,-0.25\n",
           "n,s,x\n1,a b,1234.5\n\ufeffn,s,x\n2,é,-0.25\n",
           "x,s,n\n1234.5,a b,+1\n-0.25,é,2\n",
       }) {
    EXPECT_EQ(Csv(text), kClean) << text;
  }
}

TEST(CsvTest, NamesTheCauseAndTheFlagWhereThereIsDoubt) {
  struct Case {
    std::string_view text;
    std::string_view cause;
    std::string_view flag;
    TableOptions mended;
  };
  const Case cases[] = {
      {"n,s,x\n1,a b,1234.5\n2,\xe9,-0.25\n",
       "line 3: expected UTF-8",
       "--encoding=windows-1252",
       {.encoding = "windows-1252"}},
      {"n,s,x\n1,a b,\"1234,5\"\n2,é,\"-0,25\"\n",
       R"(line 2: column "x": "1234,5")",
       "--decimal=,",
       {.decimal = ','}},
      {"n,s,x\n,,kg\n1,a b,1234.5\n2,é,-0.25\n",
       R"(line 2: expected a number)",
       "--header_rows=2",
       {.header_rows = 2}},
      {"a,b,c\nn,s,x\n1,a b,1234.5\n2,é,-0.25\n",
       R"(found "n")",
       "--skip_lines=1",
       {.skip_lines = 1}},
      {"n,s,x\n1,a b,1234.5\n2,é,-0.25\nTotal,,1234.25\n",
       R"(line 4: expected a row of data, found "Total")",
       "--skip_footer=1",
       {.skip_footer = 1}},
      {"```\nn,s,x\n1,a b,1234.5\n2,é,-0.25\n```\n",
       "line 5: expected 3 cells, found 1",
       "--skip_footer=1",
       {.skip_footer = 1}},
  };
  for (const auto& [text, cause, flag, mended] : cases) {
    EXPECT_THAT(Csv(text), testing::AllOf(HasSubstr(cause), HasSubstr(flag)));
    EXPECT_EQ(Csv(text, mended), kClean);
  }
}

TEST(CsvTest, DoesNotTakeTheFirstRowOfDataForAHeader) {
  for (const std::string_view text :
       {"1,a\n2,b\n", "a.png,cat\nb.png,cat\n", "2024-01-02,a\n2024-01-03,b\n", "[1],a\n[2],b\n",
        "true,a\nfalse,b\n"}) {
    EXPECT_THAT(Csv(text), HasSubstr("--header_rows=0")) << text;
  }
  EXPECT_EQ(Csv("1,a\n2,b\n", {.header_rows = 0}),
            R"(column_1 int64, column_2 string | 1 "a" | 2 "b")");
  EXPECT_EQ(Csv("2023,2024\n1,2\n", {.header_rows = 1}), "2023 int64, 2024 int64 | 1 2");
  EXPECT_EQ(Csv("1.5e+00  2\n3 4 \n", {.header_rows = 0}),
            "column_1 float64, column_2 int64 | 1.5 2 | 3.0 4");
}

TEST(CsvTest, DoesNotCutOneColumnOfProse) {
  EXPECT_THAT(Csv("text\nHello, world\nOne, two\n"), HasSubstr("--delimiter"));
  EXPECT_EQ(Csv("text\n\"Hello, world\"\na; b\nc\nd\n"),
            R"(text string | "Hello, world" | "a; b" | "c" | "d")");
}

TEST(CsvTest, DecidesTheDecimalMarkFromTheWholeFile) {
  EXPECT_THAT(Csv("a;b\n" + Repeat("1.234;7\n", 500) + "5;0,5\n"), EndsWith("1234 7.0 | 5 0.5"));
  EXPECT_EQ(Csv("a;b\n1.234;0.5\n"), "a float64, b float64 | 1.234 0.5");
  EXPECT_EQ(Csv("a,b\n1.234,1\n"), "a float64, b int64 | 1.234 1");
  for (const std::string_view text : {"a;b\n1.234;1\n", "a,b\n\"1,234\",1\n", "a;b\n1,5;1.5\n"}) {
    EXPECT_THAT(Csv(text), HasSubstr("line 2: column \"a\"")) << text;
  }
  EXPECT_EQ(Csv("a\tb\n1,2\t1\n", {.decimal = '.'}), R"(a string, b int64 | "1,2" 1)");
}

TEST(CsvTest, IsNotFooledByTheFirstRows) {
  const std::string start = "a,b\n" + Repeat("1,2\n", 30000);
  ASSERT_OK_AND_ASSIGN(const TableText table, ReadBytes("t.csv", start + "0.5,many\n"));
  EXPECT_EQ(table.schema, "a float64, b string");
  EXPECT_EQ(table.rows.front(), R"(1.0 "2")");
  EXPECT_THAT(table.notes, ElementsAre(HasSubstr(R"("b" is text, as line 30002 has "many")")));
}

TEST(CsvTest, KeepsValuesThatANumberWouldDamage) {
  EXPECT_EQ(Csv("a\n12\n007\n"), R"(a string | "12" | "007")");
  EXPECT_EQ(Csv("a\n+15550100\n"), R"(a string | "+15550100")");
  EXPECT_EQ(Csv("a\n9007199254740993\n-9223372036854775808\n"),
            "a int64 | 9007199254740993 | -9223372036854775808");
  EXPECT_EQ(Csv("a\n1\n9223372036854775808\n"), R"(a string | "1" | "9223372036854775808")");
  EXPECT_EQ(Csv("a\n9007199254740993\n0.50\n"), R"(a string | "9007199254740993" | "0.50")");
  EXPECT_EQ(Csv("a\n9007199254740993\nNA\n"), R"(a string | "9007199254740993" | "NA")");
  EXPECT_EQ(Csv("a\n1\n1e999\n"), R"(a string | "1" | "1e999")");
  EXPECT_EQ(Csv("a\n007\n", {.types = {{"a", FieldType::kInt32}}}), "a int32 | 7");
}

TEST(CsvTest, ReadsMissingValuesBooleansDatesAndLists) {
  constexpr std::string_view kText =
      "b,d,i,l,s\nTRUE,2024-01-02,1,\"[1, 2.5]\",NA\nfalse,,#N/A,[],x\n";
  EXPECT_EQ(Csv(kText),
            "b int32, d string, i float64, l float64[-1], s string"
            R"( | 1 "2024-01-02" 1.0 [1.0,2.5] "NA" | 0 "" "NaN" [] "x")");
  EXPECT_THAT(Notes(kText),
              ElementsAre(R"(column "d" has 1 missing value, read as empty)",
                          R"(column "i" is float64, as it has 1 missing value, read as NaN)"));
  EXPECT_EQ(Csv("a\n1.5\n\"\"\n-inf\n"), R"(a float64 | 1.5 | "NaN" | "-Infinity")");
}

TEST(CsvTest, SaysWhyNumbersStayText) {
  EXPECT_THAT(Notes("a\n$5\n$6.50\n"), ElementsAre(HasSubstr(R"(line 2 has "$5")")));
  EXPECT_THAT(Notes("a\n1\n(2.5)\n"), ElementsAre(HasSubstr("line 3 has \"(2.5)\"")));
  EXPECT_THAT(Notes("a\n1.png\nAnn\n7\n"), IsEmpty());
}

TEST(CsvTest, GivesColumnsNamesThatMindRecordAllows) {
  constexpr std::string_view kText = ",a b,a_b,size (cm),名前,x,x\n1,2,3,4,5,6,7\n";
  EXPECT_EQ(Csv(kText),
            "a_b int64, a_b_2 int64, column_1 int64, column_5 int64, size_cm int64, x int64, x_2 "
            "int64 | 3 2 1 5 4 6 7");
  EXPECT_THAT(Notes(kText), ElementsAre(HasSubstr("\"size (cm)\" to size_cm")));
  EXPECT_EQ(Csv(kText, {.columns = {"名前", "SIZE_CM"}}), "column_5 int64, size_cm int64 | 5 4");
  EXPECT_THAT(Csv(kText, {.columns = {"y"}}), HasSubstr(R"("y" of --columns, found column_1, )"));
}

TEST(CsvTest, KeepsWhatIsWithinQuotes) {
  EXPECT_EQ(Csv("a,b\n\" x,\"\"y\"\"\r\n\nz \",5\" nail\n"),
            R"(a string, b string | " x,\"y\"\r\n\nz " "5\" nail")");
  constexpr std::string_view kPlain = "a\tb\n\"Hi\" she said\t1\n";
  EXPECT_THAT(Csv(kPlain), HasSubstr("--quotes=false"));
  EXPECT_EQ(Csv(kPlain, {.quotes = false}), R"(a string, b int64 | "\"Hi\" she said" 1)");
}

TEST(CsvTest, AStrayQuoteIsNeverJustOneBadRow) {
  EXPECT_THAT(ReadBytes("t.csv", "a,b\n1,\"x\n2,y\n", {.skip_bad_rows = true}),
              IsError("line 2: expected a closing quote"));
  EXPECT_THAT(ReadBytes("t.csv", "a,b\n1,\"x\n2,y\n3,\"z\"\n", {.skip_bad_rows = true}),
              IsError("line 2: cell 2: expected a delimiter"));
}

TEST(CsvTest, ReportsABadRowAndGoesOn) {
  const Schema schema = {{{"a", FieldType::kInt32}, {"b", FieldType::kFloat32}}};
  constexpr std::string_view kText =
      "A,b,c\n12.0,,\"x\ny\"\n1,2\n1.5,1,x\n3000000000,1,x\n,1,x\n1,1e39,x\n1,16777217,x\n1,5,2,"
      "\n4,0.1,x\n";
  ASSERT_OK_AND_ASSIGN(const TableText table,
                       ReadBytes("t.csv", kText, {.schema = schema, .skip_bad_rows = true}));
  EXPECT_THAT(table.rows,
              ElementsAre(R"(12 "NaN")", HasSubstr("line 4: expected 3 cells, found 2"),
                          R"(line 5: column "a": expected a value that int32 holds, found "1.5")",
                          HasSubstr(R"(line 6: column "a")"),
                          R"(line 7: column "a": expected int32, found no value)",
                          HasSubstr(R"(line 8: column "b")"), HasSubstr(R"(line 9: column "b")"),
                          HasSubstr("line 10: expected 3 cells, found 4"), "4 0.1"));
  EXPECT_THAT(ReadBytes("t.csv", kText), IsError("t.csv: line 4: expected 3 cells"));
}

TEST(CsvTest, DecodesAndEndsLinesAcrossChunks) {
  // With five units a line, some chunk ends within a CRLF, and one within a pair of surrogates.
  std::u16string text = u"\ufeffa\r\n";
  for (int i = 0; i < 40000; ++i) text += u"x😀\r\n";
  const std::string_view bytes(reinterpret_cast<const char*>(text.data()), 2 * text.size());
  EXPECT_THAT(ReadBytes("t.csv", bytes), IsError("--encoding=utf-16"));
  ASSERT_OK_AND_ASSIGN(const TableText table, ReadBytes("t.csv", bytes, {.encoding = "utf-16"}));
  EXPECT_EQ(table.rows, std::vector<std::string>(40000, "\"x😀\""));
  EXPECT_THAT(table.notes, IsEmpty());
  EXPECT_THAT(ReadBytes("t.csv", "a\nb\n\x81\n", {.encoding = "windows-1252"}),
              IsError("line 3: expected text in windows-1252"));
  EXPECT_THAT(ReadBytes("t.csv", "a\n", {.encoding = "klingon"}), IsError("--encoding: expected"));
}

TEST(CsvTest, RefusesWhatIsNoTable) {
  EXPECT_THAT(Csv(""), HasSubstr("found no text"));
  EXPECT_THAT(Csv("a,b\n"), HasSubstr("at least one row"));
  EXPECT_THAT(Csv("PK\x03\x04 and so on"), HasSubstr(".xlsx"));
  EXPECT_THAT(Csv(Repeat("a,", 70000), {.delimiter = ','}), HasSubstr("at most 65536 columns"));
  EXPECT_THAT(ReadBytes("t.txt", "a\n1\n"), IsError("--data_format"));
}

TEST(CsvTest, TellsTheOrderOfColumnsAndNoticesAChangedFile) {
  const std::string path = TestDirectory() + "/t.CSV";
  ASSERT_OK(WriteFileAtomically(path, "c,a,b\n1,2,3\n"));
  ASSERT_OK_AND_ASSIGN(auto table, OpenTable(path, {.columns = {"b", "a"}}));
  EXPECT_THAT(table->info().file_order, ElementsAre(1, 0));

  ASSERT_OK(WriteFileAtomically(path, "c,a,b\n" + Repeat("1,2,3\n", 20000)));
  ASSERT_OK_AND_ASSIGN(table, OpenTable(path, {}));
  EXPECT_THAT(table->info().file_order, ElementsAre(2, 0, 1));
  std::filesystem::resize_file(path, 6 * 15000);
  EXPECT_THAT(table->Read(20000), IsError("the file changed"));
}

}  // namespace
}  // namespace sluice::mindrecord
