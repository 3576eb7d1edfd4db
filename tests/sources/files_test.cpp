#include <format>

#include "tests/sources/reader.hpp"
#include "tests/support/database_files.hpp"
#include "tests/support/temp_folder.hpp"

namespace aques::testing {
namespace {

struct Folder {
  /// The columns and rows of a file with these bytes.
  std::string read(const std::string& bytes, const Settings& options = {}, const std::string& name = "t.csv") const {
    Reader reader(folder.write(name, bytes), options);
    return reader.columns("t") + " = " + reader.rows("t");
  }

  TempFolder folder;
};

TEST_CASE_FIXTURE(Folder, "a CSV file as people save it reads like a clean one") {
  const std::string clean =
      "id BIGINT, Full Name VARCHAR, paid DOUBLE, day DATE = 1|Zoë, Jr|1200.5|2024-04-03;2|NULL|-3.0|2024-12-25";
  for (const char* bytes : {
           "id,Full Name,paid,day\n1,\"Zoë, Jr\",1200.5,2024-04-03\n2,,-3,2024-12-25\n",
           "id,Full Name,paid,day,\r\n1,\"Zoë, Jr\",1200.5,2024-04-03,\n2,,-3,2024-12-25,\r\n",
           "id; Full Name; paid; day\n1; Zoë, Jr; 1\u00A0200,5; 2024-04-03\n2; ; \u22123; 2024-12-25\n",
           "\xEF\xBB\xBFid,Full Name,paid,day\r\n1,\"Zoë, Jr\",1200.5,2024-04-03\r\n2,,-3,2024-12-25",
           "id,Full Name,paid,day\r1,\"Zoë, Jr\",1200.5,2024-04-03\r2,,-3,2024-12-25\r",
           "id;Full Name;paid;day\n1;Zoë, Jr;1200,5;03.04.2024\n2;;-3;25.12.2024\n",
           "id,Full Name,paid,day\n1,\"Zoë, Jr\",\"$1,200.50\",2024-04-03\n2,,($3.00),2024-12-25\n",
           "id;Full Name;paid;day\n1;Zoë, Jr;1.200,50 €;03.04.2024\n2;;3,00- €;25.12.2024\n",
           "sep=;\r\nid;Full Name;paid;day\r\n1;Zoë, Jr;1.200,50;03/04/2024\r\n2;;-3,00;25/12/2024\r\n",
           "id\tFull Name\tpaid\tday\n1\tZoë, Jr\t1,200.50\t4/3/2024\n2\t\t-3\t12/25/2024\n",
           "id|Full Name|paid|day\n1|Zoë, Jr|1200.5|3 Apr 2024|\n2||-3|25 December 2024|\n",
           ("Payments, 2024\n\nExported today\n\nid,Full Name,paid,day\n1,\"Zoë, "
            "Jr\",1200.5,2024/04/03\n2,,-3,2024/12/25\n"),
           ("Payments,,,\r\n,,,\r\nid,Full Name,paid,day\r\n1,\"Zoë, "
            "Jr\",1200.5,2024-04-03\r\n,,,\r\n2,,-3,25/12/2024\r\n,,,\r\n"),
           "\n\nid, Full Name ,paid,day\n\n1,\"Zoë, Jr\", 1200.5 ,03-Apr-24\n   \n2,,-3,25-Dec-24\n\n",
           ("\"id\",\"Full Name\",\"paid\",\"day\"\n\"1\",\"Zoë, Jr\",\"1200,5\",\"Apr 3, "
            "2024\"\n\"2\",\"\",\"-3\",\"Dec 25, 2024\"\n"),
       }) {
    INFO(std::string(bytes));
    CHECK(read(bytes) == clean);
  }
}

TEST_CASE_FIXTURE(Folder, "nothing in a CSV file is misread") {
  CHECK(read("zip,tel\n01234,+4930\n98765,+4940\n") == "zip VARCHAR, tel VARCHAR = 01234|+4930;98765|+4940");
  CHECK(read("tel,n\n612 345 678,1 200.5\n") == "tel VARCHAR, n DOUBLE = 612 345 678|1200.5");
  CHECK(read("see,n\n(1.1),1\n(2.10),2\n") == "see VARCHAR, n BIGINT = (1.1)|1;(2.10)|2");
  CHECK(read("note,grade,cost\n(1),2-,$5\n2,1,€5\n") == "note VARCHAR, grade VARCHAR, cost VARCHAR = (1)|2-|$5;2|1|€5");
  CHECK(read("n,tag\n1,a\n#2,b\n") == "n VARCHAR, tag VARCHAR = #2|b;1|a");
  CHECK(read("n\n9223372036854775807\n") == "n BIGINT = 9223372036854775807");
  CHECK(read("n\n9223372036854775808\n") == "n DECIMAL(38,0) = 9223372036854775808");
  CHECK(read("n\n9007199254740993\n0.5\n") == "n DECIMAL(38,1) = 0.5;9007199254740993.0");
  CHECK(read("n\n1e-3\nNaN\n") == "n DOUBLE = 0.001;nan");
  CHECK(read("ip,v,code\n192.168.100.200,1.2.10,12E345\n") ==
        "ip VARCHAR, v VARCHAR, code VARCHAR = 192.168.100.200|1.2.10|12E345");
  CHECK(read("1,a\n2,b\n") == "column0 BIGINT, column1 VARCHAR = 1|a;2|b");
  CHECK(read(",a,A\n0,TRUE,10:30\n") == "column0 BIGINT, a BOOLEAN, A_1 TIME = 0|true|10:30:00");
  CHECK(read("a,b\n") == "a VARCHAR, b VARCHAR = ");
  CHECK(read("a,b\n\"x\ny\",\"say \"\"hi\"\"\"\n") == "a VARCHAR, b VARCHAR = x\ny|say \"hi\"");
  CHECK(read("at\n2024-04-03\n2024-04-03T10:00:00\n") == "at TIMESTAMP = 2024-04-03 00:00:00;2024-04-03 10:00:00");
  CHECK(read("at\n2024-04-03T10:00:00+02:00\n") == "at TIMESTAMP WITH TIME ZONE = 2024-04-03 08:00:00+00");
  CHECK(read("at\n12/25/2024 1:30 PM\n") == "at TIMESTAMP = 2024-12-25 13:30:00");
  CHECK(read("a,b\n03/04/2024,25/12/2024\n") == "a DATE, b DATE = 2024-04-03|2024-12-25");
  CHECK(read("a;b\n1.234;0,5\n") == "a BIGINT, b DOUBLE = 1234|0.5");
}

TEST_CASE_FIXTURE(Folder, "a late row decides a column's type and quoting too") {
  std::string bytes = "a,b,c,d\n";
  for (int i = 0; i < 50'000; ++i) bytes += "1,1,01/02/2024,x\n";
  const std::string table = read(bytes + "2.5,n/a,01/13/2024,\"y,z\"\n");
  CHECK(table.starts_with("a DOUBLE, b VARCHAR, c DATE, d VARCHAR = 1.0|1|2024-01-02|x;"));
  CHECK(table.ends_with(";2.5|n/a|2024-01-13|y,z"));
}

TEST_CASE_FIXTURE(Folder, "an ambiguous or broken file names the cause and the option that settles it") {
  const char* dates = "d\n03/04/2024\n";
  fails_with([&] { read(dates); }, {"s.t.d", "03/04/2024", "date_format=%d/%m/%Y", "date_format=%m/%d/%Y"});
  CHECK(read(dates, {{"date_format", "%m/%d/%Y"}}) == "d DATE = 2024-03-04");
  CHECK(read(dates, {{"type.d", "VARCHAR"}}) == "d VARCHAR = 03/04/2024");
  fails_with([&] { read("d\n13/04/2024\n04/13/2024\n"); }, {"s.t.d", "date_format"});
  fails_with([&] { read(dates, {{"date_format", "DD/MM/YYYY"}}); }, {"date_format", "%d/%m/%Y"});

  const char* numbers = "a\tn\nx\t1,234\n";
  fails_with([&] { read(numbers); }, {"s.t.n", "1,234", "decimal_separator"});
  CHECK(read(numbers, {{"decimal_separator", "."}}) == "a VARCHAR, n BIGINT = x|1234");

  const char* totals = "id,name,n\n1,x,5\nTotal,,5\n";
  fails_with([&] { read(totals); }, {"t.csv", "totals=drop"});
  CHECK(read(totals, {{"totals", "drop"}}) == "id BIGINT, name VARCHAR, n BIGINT = 1|x|5");
  CHECK(read(totals, {{"totals", "keep"}}) == "id VARCHAR, name VARCHAR, n BIGINT = 1|x|5;Total|NULL|5");

  const char* units = "Parts\n\nname,mass,day\n-,kg,-\nbolt,0.5,2024-04-03\n";
  fails_with([&] { read(units); }, {"t.csv", "'kg'", "units=drop"});
  CHECK(read(units, {{"units", "drop"}}) == "name VARCHAR, mass DOUBLE, day DATE = bolt|0.5|2024-04-03");
  CHECK(read("name,v\nb,10\nc,11\n", {{"units", "drop"}}) == "name VARCHAR, v BIGINT = b|10;c|11");
  fails_with([&] { read("name,v\n,kg\na,9\nb,NA\n", {{"null", "NA"}}); }, {"'kg'"});
  CHECK(read(units, {{"units", "keep"}}) == "name VARCHAR, mass VARCHAR, day VARCHAR = -|kg|-;bolt|0.5|2024-04-03");
  CHECK(read("name,n\nx,n/a\ny,1\n") == "name VARCHAR, n VARCHAR = x|n/a;y|1");

  const char* years = "name,2023,2024\nx,1,2\n";
  fails_with([&] { read(years); }, {"t.csv", "header=true"});
  CHECK(read(years, {{"header", "true"}}) == "name VARCHAR, 2023 BIGINT, 2024 BIGINT = x|1|2");

  const char* latin = "name,n\nZo\xEB,1\n";
  fails_with([&] { read(latin); }, {"t.csv", "encoding=latin-1"});
  CHECK(read(latin, {{"encoding", "latin-1"}}) == "name VARCHAR, n BIGINT = Zoë|1");

  fails_with([&] { read("a,b\n1,2\n3,4\n5\n"); }, {"t.csv", "Line: 4"});
  fails_with([&] { read("a,b\n1,2\n3,4\n5,6,7\n"); }, {"t.csv", "Line: 4"});
  fails_with([&] { read("a,b\n1,2\n3,\"open\n4,5\n"); }, {"t.csv", "quote"});
  fails_with([&] { read("a,b\r\n1,2\n3,\"open\n4,5\n"); }, {"t.csv", "quote"});
  fails_with([&] { read("a,b\r\n1,2\n3,4\n5,6,7\n"); }, {"t.csv"});
  fails_with([&] { read(""); }, {"t.csv", "empty"});
  fails_with([&] { read("n\n1\nNA\n", {{"type.t.n", "INTEGER"}}); }, {"s.t.n", "'NA'", "type.t.n=VARCHAR"});
  CHECK(read("n\n1\nNA\n", {{"null", "NA"}}) == "n BIGINT = 1;NULL");
  CHECK(read("a:b\n1:x\n", {{"separator", ":"}}) == "a BIGINT, b VARCHAR = 1|x");
  fails_with([&] { read("a\n1\n", {{"delimiter", ";"}}); }, {"unknown option", "delimiter", "separator"});
  fails_with([&] { read("a\n1\n", {}, "t.dat"); }, {"t.dat", "format=csv"});
  CHECK(read("a\n1\n", {{"format", "csv"}}, "t.dat") == "a BIGINT = 1");
  fails_with([&] { read("PAR1 is all that it has of Parquet", {}, "t.parquet"); }, {"t.parquet"});
  fails_with([&] { Reader(folder.path() / "none.csv").tables(); }, {"none.csv", "No such file"});
  fails_with([&] { Reader(folder.path() / "*.none").tables(); }, {"no file matches"});
}

TEST_CASE_FIXTURE(Folder, "JSON is an array of records or a record on each line") {
  const std::string clean =
      "id BIGINT, zip VARCHAR, day DATE, tags VARCHAR[] = 1|01234|2024-12-25|[a];2|56789|NULL|NULL";
  const std::string first = R"({"id": 1, "zip": "01234", "day": "25/12/2024", "tags": ["a"]})";
  const std::string second = R"({"zip": "56789", "id": 2})";
  CHECK(read("[" + first + ",\n" + second + "]", {}, "t.json") == clean);
  CHECK(read("\xEF\xBB\xBF[" + first + ",\r\n" + second + "]", {}, "t.json") == clean);
  CHECK(read(first + "\r\n\r\n" + second + "\r\n", {}, "t.jsonl") == clean);
  CHECK(read("\xEF\xBB\xBF" + first + "\n" + second + "\n", {}, "t.jsonl") == clean);
  fails_with([&] { read(R"({"d": "03-04-2024"})", {}, "t.json"); }, {"s.t.d", "date_format"});
  fails_with([&] { read(first + "\n{\"id\": ", {}, "t.json"); }, {"t.json"});
}

TEST_CASE_FIXTURE(Folder, "a folder has a table for each file and subfolder, and a glob is one table") {
  folder.write("días/01.csv", "id,name\n1,a\n");
  folder.write("días/02 [copy].CSV", "name;id;extra\nb;2,5;x\n");
  folder.write("días/03.csv", "");
  folder.write("días/README.txt", "Daily files");
  folder.write("días/.~lock.csv", "junk");
  folder.write("zones/zone=north/part.csv", "id\n1\n");
  folder.write("zones/zone=south/part.csv", "id\n2\n");
  folder.write("twin.csv", "id\n1\n");
  run_duckdb("",
             std::format("COPY (SELECT 1.5 AS v) TO '{0}/twin.parquet'; COPY (SELECT 7 AS v) TO '{0}/packed.csv.gz'",
                         folder.path().string()));
  Reader reader(folder.path());
  CHECK(reader.tables() == "días packed twin_csv twin_parquet zones");
  CHECK(reader.columns("días") == "id DOUBLE, name VARCHAR, extra VARCHAR");
  CHECK(reader.rows("días") == "1.0|a|NULL;2.5|b|x");
  CHECK(reader.describe("días").rows == 2);
  CHECK(reader.rows("zones") == "1|north;2|south");
  CHECK(reader.rows("packed") == "7");
  CHECK(reader.rows("twin_parquet") == "1.5");
  CHECK(Reader(folder.path() / "zones").rows("s") == "1|north;2|south");
  CHECK(Reader(folder.path() / "**/p*.csv").rows("s") == "1|north;2|south");

  Reader glob(folder.path() / "días/0?.csv");
  CHECK(glob.rows("s") == "1|a");
  fails_with(
      [&] { scan(*glob.open("s"), std::format("FROM '{}/twin.csv'", folder.path().string()), {{"id", "BIGINT"}}); },
      {"twin.csv"});
}

TEST_CASE_FIXTURE(Folder, "a path may hold a glob's characters, and a file's neighbours stay out of reach") {
  const auto neighbour = folder.write("it's [2]/t1.csv", "id\n1\n");
  Reader reader(folder.write("it's [2]/t[1].csv", "id\n2\n"));
  CHECK(reader.rows("t[1]") == "2");
  CHECK(Reader(neighbour.parent_path()).rows("t1") == "1");
  CHECK(Reader(neighbour.parent_path() / "*.csv").rows("s") == "1;2");
  const std::string sql = std::format("FROM read_csv($${}$$)", neighbour.string());
  fails_with([&] { scan(*reader.open("t[1]"), sql, {{"id", "BIGINT"}}); }, {"t1.csv", "disabled"});
}

TEST_CASE_FIXTURE(Folder, "a query reads the files that there were when it started") {
  folder.write("t/1.csv", "id\n1\n");
  Reader reader(folder.path());
  const sql::Table table = reader.describe("t");
  const auto open = [&] { return reader.source->open({{table.name, table.version}}, 1, {}); };
  const auto ids = [&](sources::Snapshot& snapshot) {
    return scan(snapshot, "FROM " + table.from, {{"id", "BIGINT"}});
  };
  const auto before = open();
  folder.write("t/2.csv", "id\n2\n");
  CHECK(ids(*open()) == "1;2");
  CHECK(ids(*before) == "1");
  folder.write("t/1.csv", "id\n1\n3\n");
  fails_with([&] { ids(*before); }, {"1.csv", "changed"});
  folder.write("t/3.csv", "id\nthree\n");
  CHECK_THROWS_AS(open(), sql::SchemaChanged);
}

}  // namespace
}  // namespace aques::testing
